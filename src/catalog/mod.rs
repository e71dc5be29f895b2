//! Provider facts, embedded as data.
