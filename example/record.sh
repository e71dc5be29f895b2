# Records plan.txt: lab/lab bash example/record.sh
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cp "$here/main.tf" .
terraform init -no-color >/dev/null
# Another team's role, which this config knows nothing of.
python3 -c "
import boto3
iam = boto3.client('iam')
iam.create_role(RoleName='night-backup', AssumeRolePolicyDocument='{}')
iam.attach_role_policy(RoleName='night-backup', PolicyArn='arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess')"
terraform apply -auto-approve -no-color >/dev/null
terraform plan -no-color >"$here/plan.txt"
