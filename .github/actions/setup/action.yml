name: Set up trueup
description: Installs a released archive of trueup, if it has the checksum that you expect.

inputs:
  url:
    description: The address of the archive for this runner's system.
    required: true
  sha256:
    description: The archive's SHA-256, from the .sha256 file beside it.
    required: true

runs:
  using: composite
  steps:
    - shell: bash
      env:
        URL: ${{ inputs.url }}
        SHA256: ${{ inputs.sha256 }}
      run: |
        "$GITHUB_ACTION_PATH/install.sh" "$URL" "$SHA256" "$RUNNER_TEMP/trueup"
        echo "$RUNNER_TEMP/trueup" >> "$GITHUB_PATH"
