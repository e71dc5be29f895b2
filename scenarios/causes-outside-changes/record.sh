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
boto() { python3 -c "import boto3, json; c = boto3.client('$1'); $2"; }
vpc() { boto ec2 "c.create_vpc(CidrBlock='$1', TagSpecifications=[{'ResourceType': 'vpc', 'Tags': [{'Key': 'Shared', 'Value': 'yes'}]}])"; }
parameter() { boto ssm "c.put_parameter(Name='$1', Value='$2', Type='String', Overwrite=True)"; }

vpc 10.1.0.0/16
parameter /shared/bucket reports-blue
parameter /shared/steady unchanging
use before; apply
vpc 10.2.0.0/16
parameter /shared/bucket reports-green
boto sqs "c.tag_queue(QueueUrl=c.get_queue_url(QueueName='tag-drift')['QueueUrl'], Tags={'Owner': 'someone'})"
boto sqs "c.tag_queue(QueueUrl=c.get_queue_url(QueueName='ignored-drift')['QueueUrl'], Tags={'Scanned': 'yes'})"
boto sns "c.delete_topic(TopicArn='arn:aws:sns:us-east-1:123456789012:deleted'); c.create_topic(Name='adopted')"
use config; record
