//! Connects to an S3 bucket.

use std::sync::Arc;

use object_store::ObjectStore;

/// The bucket, as the `AWS_*` variables describe it, or why it cannot be used.
#[cfg(feature = "s3")]
pub(crate) fn bucket(name: &str) -> Result<Arc<dyn ObjectStore>, String> {
    use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};

    let mut builder = AmazonS3Builder::from_env().with_bucket_name(name);
    let endpoint = std::env::var("AWS_ENDPOINT_URL_S3").ok().or_else(|| builder.get_config_value(&Key::Endpoint));
    // The AWS tools take a plain-text endpoint at its word.
    if endpoint.is_some_and(|endpoint| endpoint.starts_with("http://")) {
        builder = builder.with_allow_http(true);
    }
    // With no credentials object_store would wait on the instance metadata service, which most
    // machines lack. So that is asked for by name, and the default is anonymous access.
    let sources = [
        Key::AccessKeyId,
        Key::ContainerCredentialsRelativeUri,
        Key::ContainerCredentialsFullUri,
        Key::MetadataEndpoint,
    ];
    let signs = sources.iter().any(|key| builder.get_config_value(key).is_some())
        || ["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_SKIP_SIGNATURE"].iter().any(|name| std::env::var_os(name).is_some());
    if !signs {
        builder = builder.with_skip_signature(true);
    }
    Ok(Arc::new(builder.build().map_err(|error| format!("{error}; check the AWS_* variables"))?))
}

/// Why the bucket cannot be used.
#[cfg(not(feature = "s3"))]
pub(crate) fn bucket(_name: &str) -> Result<Arc<dyn ObjectStore>, String> {
    Err("this testsift was built without S3; install the Python wheel, or build with `--features s3`".to_owned())
}
