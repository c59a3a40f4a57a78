//! EKS against programs that nobody here wrote: boto3, moto and the real AWS provider.

mod peers;
mod provider;
