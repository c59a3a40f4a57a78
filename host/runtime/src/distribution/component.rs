//! Reading and writing the files that distribution deals in.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use super::DistributionError;
use crate::policy::Policy;
use crate::sandbox::COMPONENT_BYTES;

/// A file's bytes, unless there are more than a component can have.
pub fn read_component(path: &Path) -> Result<Vec<u8>, DistributionError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            file.take(COMPONENT_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        })
        .map_err(|error| DistributionError::Read(path.to_owned(), error))?;
    if bytes.len() > COMPONENT_BYTES {
        return Err(DistributionError::TooLarge(path.display().to_string()));
    }
    Ok(bytes)
}

/// Under a policy, a path that the checkout names must not lead out of it.
pub(super) fn confine(path: &Path, policy: Option<&Policy>) -> Result<(), DistributionError> {
    let is_inside = |policy: &Policy| {
        path.canonicalize()
            .is_ok_and(|real| real.starts_with(policy.checkout().path()))
    };
    match policy.is_none_or(is_inside) {
        true => Ok(()),
        false => Err(DistributionError::OutsideCheckout(path.to_owned())),
    }
}

/// A reader sees the old file or the new one, never a part.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> Result<(), DistributionError> {
    let write = || -> io::Result<()> {
        let folder = std::path::absolute(path)?.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error| DistributionError::Write(path.to_owned(), error))
}
