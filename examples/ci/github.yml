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
  TRUEUP_GIT: ${{ vars.TRUEUP_GIT }}
  TRUEUP_REV: ${{ vars.TRUEUP_REV }}
  TRUEUP_STATE: s3://example-state/prod?region=fr-par&endpoint=https://s3.fr-par.scw.cloud
  SCW_DEFAULT_PROJECT_ID: ${{ vars.SCW_DEFAULT_PROJECT_ID }}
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
    steps:
      - run: cargo install --locked --git "$TRUEUP_GIT" --rev "$TRUEUP_REV" trueup
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: actions/checkout@v4
        with:
          path: trusted
          persist-credentials: false
      - name: Take modules, adapters and Terraform's state from the base commit
        working-directory: trusted/infra
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.SCW_ACCESS_KEY }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.SCW_SECRET_KEY }}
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
          SCW_SECRET_KEY: ${{ secrets.SCW_SECRET_KEY }}
          AWS_ACCESS_KEY_ID: ${{ secrets.SCW_ACCESS_KEY }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.SCW_SECRET_KEY }}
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
    steps:
      - run: cargo install --locked --git "$TRUEUP_GIT" --rev "$TRUEUP_REV" trueup
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Apply on merge, and verify at night
        working-directory: infra
        env:
          SCW_ACCESS_KEY: ${{ secrets.SCW_ACCESS_KEY }}
          SCW_SECRET_KEY: ${{ secrets.SCW_SECRET_KEY }}
          AWS_ACCESS_KEY_ID: ${{ secrets.SCW_ACCESS_KEY }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.SCW_SECRET_KEY }}
        run: |
          terraform init
          trueup init
          if [ "$GITHUB_EVENT_NAME" = push ]; then
            terraform apply -auto-approve
            terraform state pull | trueup apply -auto-approve -lock-timeout=30m --tfstate -
          else
            terraform state pull | trueup verify --tfstate -
          fi
