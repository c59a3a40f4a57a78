//! EKS against programs that nobody here wrote: boto3, moto and the real AWS provider.

mod accounts;
mod peers;
mod provider;
