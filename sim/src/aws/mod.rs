//! Amazon EKS at `/aws/eks`, with the parts of STS, EC2 and Auto Scaling that its clients need at
//! `/aws/sts`, `/aws/ec2` and `/aws/autoscaling`. A request's region is the one that it is signed for.
//!
//! | Key under `aws/{region}/` | Object |
//! |---|---|
//! | `clusters/{c}` | `Cluster` |
//! | `clusters/{c}/node-groups/{n}` | `Nodegroup` |
//! | `clusters/{c}/addons/{a}` | `Addon` |
//! | `clusters/{c}/pod-identity-associations/{id}` | `PodIdentityAssociation`, owned by an add-on |
//! | `clusters/{c}/access-entries/{arn}` | `AccessEntry`; the ARN is percent-encoded |
//! | `clusters/{c}/access-entries/{arn}/access-policies/{arn}` | `AssociatedAccessPolicy` |
//! | `launch-templates/{id}` | `{"name", "defaultVersion", "versions": [{"imageId", "instanceType"}]}`, put there from outside |

mod access;
mod addons;
mod call;
mod catalogue;
mod cluster_changes;
mod clusters;
mod ec2;
mod errors;
mod group_changes;
mod groups;
mod instances;
mod models;
mod routes;
mod signature;
mod sts;
mod tags;
mod updates;
mod xml;

pub(crate) use access::accepts_token;
pub(crate) use routes::Aws;
