# Save as .gitlab-ci.yml. docs/ci.md explains it.
#
# A merge request's own pipeline runs the request's copy of this file, so it must get no secrets.
# Every job here runs on the default branch, and only that branch may use the service accounts.
workflow:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

variables:
  MERGE_REQUEST:
    value: ""
    description: The number of a merge request to plan
  TF_INPUT: "false"

default:
  # An image of yours with trueup, terraform, gcloud, git and curl.
  image: $TRUEUP_IMAGE
  id_tokens:
    ID_TOKEN:
      aud: https://iam.googleapis.com/$WORKLOAD_IDENTITY_PROVIDER
  before_script:
    - echo "$ID_TOKEN" > /tmp/id-token
    - export GOOGLE_APPLICATION_CREDENTIALS=/tmp/google.json
    - >
      gcloud iam workload-identity-pools create-cred-config "$WORKLOAD_IDENTITY_PROVIDER"
      --service-account "$SERVICE_ACCOUNT" --credential-source-file /tmp/id-token
      --output-file "$GOOGLE_APPLICATION_CREDENTIALS"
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
    # The policy grants only an access token.
    - gcloud auth login --cred-file "$GOOGLE_APPLICATION_CREDENTIALS"
    - GOOGLE_OAUTH_ACCESS_TOKEN=$(gcloud auth print-access-token)
    - export GOOGLE_OAUTH_ACCESS_TOKEN && unset GOOGLE_APPLICATION_CREDENTIALS
    # A plan that failed, or that a guard refused, has a comment too.
    - >
      TF_DATA_DIR="$CI_PROJECT_DIR/infra/.terraform"
      trueup -chdir=/tmp/untrusted/infra plan --format markdown
      --policy "$CI_PROJECT_DIR/ci/policy.toml" --tfstate /tmp/terraform.tfstate
      --audit-log "$CI_PROJECT_DIR/audit.jsonl" > plan.md || status=$?
    - >
      curl --fail --silent --show-error --header "PRIVATE-TOKEN: $COMMENT_TOKEN"
      --data-urlencode body@plan.md
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$MERGE_REQUEST/notes"
    - exit "${status:-0}"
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
    - cd infra
    - trueup --must-check terraform apply -auto-approve -lock-timeout=30m

verify:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  environment:
    name: read-only
    action: verify
  script:
    - trueup -chdir=infra verify --tfstate /tmp/terraform.tfstate
