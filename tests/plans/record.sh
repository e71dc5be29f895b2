#!/usr/bin/env bash
# Records each plan here twice, as text and as JSON, for one tool:
#   for tool in 1.15 1.5 1.3 tofu 0.12; do lab/lab --with $tool tests/plans/record.sh $tool; done
set -euo pipefail
tool=$1
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

start() { # FOLDER FILE
  mkdir "$work/$1"
  cd "$work/$1"
  cp "$here/$1/$2" main.tf
  terraform init -no-color >/dev/null
}

record() { # NAME [PLAN ARGUMENT...]
  terraform plan -no-color -out=tfplan "${@:2}" >"$here/$1.txt"
  terraform show -json tfplan >"$here/$1.json"
}

two_steps() { # FOLDER
  start "$1" main.tf
  terraform apply -auto-approve -var step=0 >/dev/null
  record "$1/$tool" -var step=1
}

two_steps blocks
[ "$tool" = 0.12 ] && exit
two_steps unknowns
[ "$tool" = 1.3 ] && exit
two_steps shapes

start lifecycle before.tf
terraform apply -auto-approve >/dev/null
terraform taint terraform_data.tainted >/dev/null
jq '.serial += 1 | (.resources[] | select(.name == "deposed") | .instances) |= . + [.[0] + {deposed: "0a1b2c3d"}]' \
  terraform.tfstate >state && mv state terraform.tfstate
"$(dirname "$(readlink -f "$(command -v moto_server)")")/python3" - <<'PY'
import boto3
iam = boto3.client("iam")
iam.tag_user(UserName="drifted", Tags=[{"Key": "Team", "Value": "outside"}])
iam.delete_user(UserName="vanished")
iam.create_user(UserName="imported")
iam.create_user(UserName="edited")
PY
record "lifecycle/$tool-refresh-only" -refresh-only
cp "$here/lifecycle/main.tf" main.tf
case $tool in
  1.15) printf 'removed {\n  from = terraform_data.forgotten\n  lifecycle { destroy = false }\n}\n' >removed.tf ;;
  tofu) printf 'removed {\n  from = terraform_data.forgotten\n}\n' >removed.tf ;;
esac
record "lifecycle/$tool" -replace=terraform_data.requested
