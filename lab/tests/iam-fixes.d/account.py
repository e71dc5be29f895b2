"""Makes the outsiders of the iam-fixes test (`prepare`), and checks that nobody has lost a grant (`verify`)."""

import json
import sys
from typing import Any

import boto3  # type: ignore[import-untyped,import-not-found,unused-ignore]

S3 = "AmazonS3ReadOnlyAccess"
SQS = "AmazonSQSReadOnlyAccess"
SNS = "AmazonSNSReadOnlyAccess"
ROLES = {
    "billing": {SQS, "read-invoices"},
    "worker-blue": {SQS, SNS},
    "worker-green": {SQS, SNS},
    "reports": {"own", "added"},
    "in-module": {SNS},
    "indexer": {S3},
    "outside-role": {S3},
}


def prepare(iam: Any) -> None:
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}
    document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    iam.create_role(RoleName="outside-role", AssumeRolePolicyDocument=document)
    iam.attach_role_policy(RoleName="outside-role", PolicyArn=f"arn:aws:iam::aws:policy/{S3}")
    iam.create_group(GroupName="deployers")
    iam.create_user(UserName="outside-user")
    iam.add_user_to_group(GroupName="deployers", UserName="outside-user")
    iam.attach_user_policy(UserName="outside-user", PolicyArn=f"arn:aws:iam::aws:policy/{S3}")


def verify(iam: Any) -> None:
    def names(answer: Any) -> set[str]:
        return {policy["PolicyName"] for policy in answer["AttachedPolicies"]}

    for role, wanted in ROLES.items():
        held = names(iam.list_attached_role_policies(RoleName=role))
        held |= set(iam.list_role_policies(RoleName=role)["PolicyNames"])
        assert held == wanted, f"role {role} holds {sorted(held)}, not {sorted(wanted)}"
    for user in ("release", "outside-user"):
        assert names(iam.list_attached_user_policies(UserName=user)) == {S3}, f"user {user} lost {S3}"
    members = {user["UserName"] for user in iam.get_group(GroupName="deployers")["Users"]}
    assert members == {"release", "outside-user"}, f"deployers holds {sorted(members)}"


if __name__ == "__main__":
    {"prepare": prepare, "verify": verify}[sys.argv[1]](boto3.client("iam"))
