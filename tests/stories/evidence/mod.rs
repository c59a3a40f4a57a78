//! Nothing is replaced, forgotten, resized or made twice on the word of a reply that proves nothing.

mod absence;
mod junk;
mod released;
mod scene;
mod sizes;
mod writes;
