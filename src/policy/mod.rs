//! IAM policies by meaning.
