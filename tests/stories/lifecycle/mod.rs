//! Everyday Terraform habits that decide what is deleted, and when.

mod default_pool;
mod files;
mod ordering;
mod references;
mod settings;
