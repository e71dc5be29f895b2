//! Rewrites a configuration.
