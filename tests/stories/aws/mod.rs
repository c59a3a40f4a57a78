//! Amazon EKS. The kinds of fault that every vendor shares are in `survival` and `evidence`.

pub(crate) mod fixture;

mod access;
mod addons;
mod clusters;
mod groups;
mod imports;
mod regions;
mod replacing;
mod shrinking;
mod tags;
mod templates;
mod trial;
