# Needs --with 1.15 (the default): lab bash record.sh
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

use() {
  find . -mindepth 1 -maxdepth 1 ! -name '.terraform*' ! -name terraform.tfstate -exec rm -r {} +
  cp -r "$here/$1/." .
  terraform init -no-color >/dev/null
}
apply() { terraform apply -auto-approve -no-color "$@" >/dev/null; }
record() {
  terraform plan -no-color -out=plan.bin "$@" >"$here/plan.txt"
  terraform show -json plan.bin >"$here/plan.json"
}

use before; apply
use config; record -replace=aws_sns_topic.by_request
