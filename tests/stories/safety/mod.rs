//! Nothing is deleted, orphaned or undone unasked, and exit 0 means that the cloud matches.

mod blocks;
mod cloud;
mod dead_ends;
mod false_matches;
mod first_release;
mod guards;
mod interrupted;
mod own_files;
mod removals;
mod reorganised;
mod sending;
