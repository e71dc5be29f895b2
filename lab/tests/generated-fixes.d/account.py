"""Prints the grants, rules, routes, statements and parameters in the lab's account, one on each line."""

import json
from collections.abc import Iterator

import boto3


def grants() -> Iterator[str]:
    iam = boto3.client("iam")
    for role in (role["RoleName"] for role in iam.list_roles()["Roles"]):
        for policy in iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]:
            yield f"role {role} has {policy['PolicyArn']}"
        for name in iam.list_role_policies(RoleName=role)["PolicyNames"]:
            document = iam.get_role_policy(RoleName=role, PolicyName=name)["PolicyDocument"]
            yield f"role {role} has {json.dumps(document, sort_keys=True)} as {name}"
    for user in (user["UserName"] for user in iam.list_users()["Users"]):
        for policy in iam.list_attached_user_policies(UserName=user)["AttachedPolicies"]:
            yield f"user {user} has {policy['PolicyArn']}"
    for policy in iam.list_policies(Scope="Local")["Policies"]:
        yield f"policy {policy['Arn']} is at {policy['DefaultVersionId']}"


def network() -> Iterator[str]:
    ec2 = boto3.client("ec2")
    for group in ec2.describe_security_groups()["SecurityGroups"]:
        for direction in ("IpPermissions", "IpPermissionsEgress"):
            for rule in group[direction]:
                protocol = rule["IpProtocol"]
                ports = "any" if protocol == "-1" else f"{rule.get('FromPort', -1)} to {rule.get('ToPort', -1)}"
                for peer in rule["IpRanges"] + rule["UserIdGroupPairs"]:
                    source = f"{peer.get('CidrIp') or peer['GroupId']} ({peer.get('Description', '')})"
                    yield f"group {group['GroupName']} {direction} {protocol} {ports} {source}"
    for table in ec2.describe_route_tables()["RouteTables"]:
        for route in table["Routes"]:
            target = route.get("NatGatewayId") or route.get("GatewayId")
            yield f"table {table['RouteTableId']} sends {route.get('DestinationCidrBlock')} to {target}"


def statements() -> Iterator[str]:
    s3 = boto3.client("s3")
    for bucket in (bucket["Name"] for bucket in s3.list_buckets()["Buckets"]):
        try:
            listed = json.loads(s3.get_bucket_policy(Bucket=bucket)["Policy"])["Statement"]
        except s3.exceptions.ClientError:
            continue
        for statement in listed if isinstance(listed, list) else [listed]:
            yield f"bucket {bucket} has {json.dumps(statement, sort_keys=True)}"


def parameters() -> Iterator[str]:
    ssm = boto3.client("ssm")
    for name in (parameter["Name"] for parameter in ssm.describe_parameters()["Parameters"]):
        yield f"parameter {name} is {ssm.get_parameter(Name=name)['Parameter']['Value']}"


print("\n".join(sorted({*grants(), *network(), *statements(), *parameters()})))
