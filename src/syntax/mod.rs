//! HCL text to a tree.
