//! Paths, files and templates.

use std::io;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::encodings::{to_base64, utf8};
use super::signature::Shape::{Any, Bool, Str, StrSet};
use super::signature::{Call, Function, function, invalid, text};
use crate::error::{Error, Result};
use crate::{Files, Type, Value, limits};

pub(super) const TABLE: &[Function] = &[
    function("abspath", &[Str], Str, absolute),
    function("basename", &[Str], Str, |call| {
        Ok(base_name(call.text(0)?).into())
    }),
    function("dirname", &[Str], Str, |call| {
        Ok(clean(call.text(0)?.trim_end_matches(|c| c != '/')).into())
    }),
    function("file", &[Str], Str, |call| utf8(read(call)?)),
    function("filebase64", &[Str], Str, |call| read(call).map(to_base64)),
    function("fileexists", &[Str], Bool, |call| {
        access(call, |files, path| files.exists(path)).map(Value::from)
    }),
    function("fileset", &[Str, Str], StrSet, matching_files),
    function("pathexpand", &[Str], Str, |call| {
        Ok(expand_home(call)?.to_string_lossy().as_ref().into())
    }),
    function("templatefile", &[Str, Any], Any, |call| {
        render(call, &utf8(read(call)?)?)
    })
    .sees_unknown_elements(),
    function("templatestring", &[Str, Any], Any, |call| {
        render(call, &call[0].clone())
    })
    .sees_unknown_elements(),
];

fn files<'a>(call: &Call<'_, 'a>) -> Result<&'a dyn Files> {
    call.evaluator
        .scope
        .files()
        .ok_or_else(|| Error::fatal("files cannot be read here"))
}

fn failure(path: &str, cause: &io::Error) -> Error {
    let message = format!("cannot use {path:?}: {cause}");
    if cause.kind() == io::ErrorKind::PermissionDenied {
        Error::fatal(message)
    } else {
        Error::invalid(message)
    }
}

/// The first argument, as a path.
fn expand_home(call: &Call) -> Result<PathBuf> {
    let path = call.text(0)?;
    let Some(rest) = path.strip_prefix('~') else {
        return Ok(path.into());
    };
    if !rest.is_empty() && !rest.starts_with('/') {
        return Err(invalid("another user's home folder cannot be expanded"));
    }
    let home = files(call)?.home().map_err(|cause| failure(path, &cause))?;
    Ok(clean(&format!("{}{rest}", home.display())).into())
}

fn access<T>(call: &Call, action: impl FnOnce(&dyn Files, &Path) -> io::Result<T>) -> Result<T> {
    let written = call.text(0)?;
    action(files(call)?, &expand_home(call)?).map_err(|cause| failure(written, &cause))
}

pub(super) fn read(call: &Call) -> Result<Vec<u8>> {
    let bytes = access(call, |files, path| files.read(path))?;
    limits::check(bytes.len(), limits::STRING_BYTES, "bytes in a file")?;
    Ok(bytes)
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

fn absolute(call: &mut Call) -> Result<Value> {
    let path = clean(call.text(0)?);
    let absolute = files(call)?
        .absolute(path.as_ref())
        .map_err(|cause| failure(&path, &cause))?;
    Ok(clean(&with_slashes(&absolute)).into())
}

fn base_name(path: &str) -> &str {
    path.rsplit('/')
        .find(|part| !part.is_empty())
        .unwrap_or(if path.is_empty() { "." } else { "/" })
}

/// The shortest spelling of a path, found without looking at the disk.
fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        let cancels =
            part == ".." && (parts.pop_if(|last| *last != "..").is_some() || !root.is_empty());
        if !cancels {
            parts.push(part);
        }
    }
    if parts.is_empty() && root.is_empty() {
        ".".into()
    } else {
        root.to_owned() + &parts.join("/")
    }
}

fn matching_files(call: &mut Call) -> Result<Value> {
    let pattern = clean(call.text(1)?.trim_start_matches('/'));
    let glob = GlobBuilder::new(&pattern)
        .literal_separator(true)
        .empty_alternates(true)
        .build()
        .map_err(invalid)?;
    let glob = glob.compile_matcher();
    // Only the folders that the pattern can reach are listed.
    let literal = pattern
        .split(['*', '?', '[', '{', '\\'])
        .next()
        .unwrap_or_default()
        .trim_end_matches(|c| c != '/');
    let depth = if pattern.contains("**") {
        usize::MAX
    } else {
        pattern[literal.len()..].split('/').count()
    };
    let folder = clean(&format!("{}/{literal}", clean(call.text(0)?)));
    let found = files(call)?
        .list(folder.as_ref(), depth)
        .map_err(|cause| failure(&folder, &cause))?;
    let paths = found
        .iter()
        .map(|path| literal.to_owned() + &with_slashes(path));
    Ok(Value::set(
        Type::String,
        paths.filter(|path| glob.is_match(path)).map(Value::from),
    ))
}

fn render(call: &mut Call, template: &Value) -> Result<Value> {
    let variables = call.fields(1)?.clone();
    if let Some(name) = variables
        .keys()
        .find(|name| hcl_edit::Ident::try_new(&***name).is_err())
    {
        return Err(invalid(format!(
            "{name:?} cannot be the name of a template's variable"
        )));
    }
    call.evaluator.render(text(template)?, &variables)
}
