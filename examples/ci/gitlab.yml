# Save as .gitlab-ci.yml. docs/ci.md explains it.
#
# A merge request's own pipeline runs the request's copy of this file, so it must get no secrets.
# Every job here runs on the default branch, and the credentials are protected variables.
workflow:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

variables:
  MERGE_REQUEST:
    value: ""
    description: The number of a merge request to plan
  TRUEUP_STATE: s3://example-state/prod?region=fr-par&endpoint=https://s3.fr-par.scw.cloud
  TF_INPUT: "false"

default:
  # An image of yours with trueup, terraform, git and curl.
  image: $TRUEUP_IMAGE
  before_script:
    - export AWS_ACCESS_KEY_ID="$SCW_ACCESS_KEY" AWS_SECRET_ACCESS_KEY="$SCW_SECRET_KEY"
    - terraform -chdir=infra init
    - terraform -chdir=infra state pull > /tmp/terraform.tfstate
    - trueup -chdir=infra init

plan:
  rules:
    - if: $MERGE_REQUEST =~ /^[0-9]+$/
  environment:
    name: read-only
    action: verify
  timeout: 30 minutes
  script:
    - git fetch origin "refs/merge-requests/$MERGE_REQUEST/head"
    # Outside the trusted commit's folder. Nothing but trueup under the policy may read it.
    - git worktree add --detach /tmp/untrusted FETCH_HEAD
    - >
      TF_DATA_DIR="$CI_PROJECT_DIR/infra/.terraform"
      trueup -chdir=/tmp/untrusted/infra plan --format markdown
      --policy "$CI_PROJECT_DIR/ci/policy.toml" --tfstate /tmp/terraform.tfstate
      --audit-log "$CI_PROJECT_DIR/audit.jsonl" > plan.md
    - >
      curl --fail --silent --show-error --header "PRIVATE-TOKEN: $COMMENT_TOKEN"
      --data-urlencode body@plan.md
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$MERGE_REQUEST/notes"
  artifacts:
    when: always
    paths: [plan.md, audit.jsonl]

apply:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push"
  environment: production
  resource_group: production
  timeout: 3 hours
  script:
    - terraform -chdir=infra apply -auto-approve
    - terraform -chdir=infra state pull > /tmp/terraform.tfstate
    - trueup -chdir=infra apply -auto-approve -lock-timeout=30m --tfstate /tmp/terraform.tfstate

verify:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  environment:
    name: read-only
    action: verify
  script:
    - trueup -chdir=infra verify --tfstate /tmp/terraform.tfstate
