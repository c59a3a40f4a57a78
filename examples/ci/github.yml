# Save as .github/workflows/trueup.yml. docs/ci.md explains it.
name: trueup

on:
  # Runs this file as it is on the base branch, whatever the pull request does to it.
  pull_request_target:
    branches: [main]
    types: [labeled]
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

env:
  GOOGLE_PROJECT: ${{ vars.GOOGLE_PROJECT }}
  TF_INPUT: "false"

defaults:
  run:
    shell: bash

jobs:
  plan:
    if: github.event_name == 'pull_request_target' && github.event.label.name == 'plan'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    environment: read-only
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: OWNER/trueup/.github/actions/setup@COMMIT
        with:
          url: ${{ vars.TRUEUP_URL }}
          sha256: ${{ vars.TRUEUP_SHA256 }}
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: actions/checkout@v4
        with:
          path: trusted
          persist-credentials: false
      - id: google
        uses: google-github-actions/auth@v2
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.SERVICE_ACCOUNT }}
          token_format: access_token
          create_credentials_file: false
          export_environment_variables: false
      - name: Take modules, adapters and Terraform's state from the base commit
        working-directory: trusted/infra
        env:
          GOOGLE_OAUTH_ACCESS_TOKEN: ${{ steps.google.outputs.access_token }}
        run: |
          terraform init
          terraform state pull > "$RUNNER_TEMP/terraform.tfstate"
          trueup init
      # From here on, nothing but trueup under the policy may read the request's files.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: untrusted
          persist-credentials: false
      - name: Plan
        env:
          TRUEUP_POLICY: ${{ github.workspace }}/trusted/ci/policy.toml
          TF_DATA_DIR: ${{ github.workspace }}/trusted/infra/.terraform
          GOOGLE_OAUTH_ACCESS_TOKEN: ${{ steps.google.outputs.access_token }}
        run: >
          trueup -chdir=untrusted/infra plan --format markdown
          --tfstate "$RUNNER_TEMP/terraform.tfstate" --audit-log "$GITHUB_WORKSPACE/audit.jsonl"
          > plan.md
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: plan
          path: |
            plan.md
            audit.jsonl

  # A job of its own, so that the token which can write never meets the request's files.
  comment:
    needs: plan
    # A plan that failed, or that a guard refused, has a comment too.
    if: ${{ !cancelled() && needs.plan.result != 'skipped' }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: plan
      - run: gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" --body-file plan.md
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}

  apply-or-verify:
    if: github.event_name != 'pull_request_target'
    runs-on: ubuntu-latest
    timeout-minutes: 180
    environment: ${{ github.event_name == 'push' && 'production' || 'read-only' }}
    concurrency: trueup-${{ github.event_name }}
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: OWNER/trueup/.github/actions/setup@COMMIT
        with:
          url: ${{ vars.TRUEUP_URL }}
          sha256: ${{ vars.TRUEUP_SHA256 }}
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # This leaves a credentials file, from which a long apply gets new tokens.
      - uses: google-github-actions/auth@v2
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.SERVICE_ACCOUNT }}
      - name: Apply on merge, and verify at night
        working-directory: infra
        run: |
          terraform init
          trueup init
          if [ "$GITHUB_EVENT_NAME" = push ]; then
            trueup --must-check terraform apply -auto-approve -lock-timeout=30m
          else
            terraform state pull | trueup verify --tfstate - --format markdown | tee "$GITHUB_STEP_SUMMARY"
          fi
