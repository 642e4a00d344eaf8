//! Points the aws provider at moto.

use foreplan_toolbox::moto::PORT;

use super::tools::Provider;

/// A provider from before `AWS_ENDPOINT_URL` needs an endpoint for each service. Any other ends at a closed port.
const SERVICES: &str = "acm apigateway applicationautoscaling autoscaling batch cloudformation cloudfront cloudwatch \
    cloudwatchevents cloudwatchlogs cognitoidp dynamodb ec2 ecr ecs efs eks elasticache elb glue iam kinesis kms lambda \
    rds route53 s3 secretsmanager sns sqs ssm stepfunctions sts";

/// An override file that points each configuration of the provider at the mock.
pub fn provider_override(aws: &Provider) -> String {
    let path_style = if aws.version.starts_with(['1', '2', '3']) { "s3_force_path_style" } else { "s3_use_path_style" };
    let endpoints: String =
        SERVICES.split_whitespace().map(|service| format!("{service} = \"http://127.0.0.1:{PORT}\"\n")).collect();
    let aliases = aws.aliases.iter().map(|alias| format!("alias = \"{alias}\"\n"));
    let settings =
        format!("skip_metadata_api_check = true\nmax_retries = 1\n{path_style} = true\nendpoints {{\n{endpoints}}}\n");
    aliases.chain([String::new()]).map(|alias| format!("provider \"aws\" {{\n{alias}{settings}}}\n")).collect()
}
