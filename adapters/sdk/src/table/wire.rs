//! What a row says about the vendor's JSON and calls.

use serde_json::Value;

use super::model::{Mapping, Purpose, Switch};
use super::{Codec, Row, Via};

impl Row {
    /// Its place in replies, create bodies and update bodies alike. The three methods that follow
    /// override this, so call them after it.
    pub fn at(self, place: &'static str) -> Self {
        self.read_at(place).created_at(place).updated_at(place)
    }

    pub fn read_at(self, place: &'static str) -> Self {
        self.place(Purpose::Read, place)
    }

    pub fn created_at(self, place: &'static str) -> Self {
        self.place(Purpose::Create, place)
    }

    pub fn updated_at(self, place: &'static str) -> Self {
        self.place(Purpose::Update, place)
    }

    fn place(mut self, purpose: Purpose, place: &'static str) -> Self {
        self.0.places[purpose as usize] = Some(place);
        self
    }

    /// The create request delivers it outside its body, usually in its URL, and the adapter fills
    /// it in when it reads.
    pub fn in_path(mut self) -> Self {
        self.0.mapping = Mapping::Path;
        self
    }

    /// The table neither reads, sends nor claims it: the adapter's own code does.
    pub fn by_hand(mut self) -> Self {
        self.0.mapping = Mapping::ByHand;
        self
    }

    /// The table sends it, but does not read it.
    pub fn unread(mut self) -> Self {
        self.0.unread = true;
        self
    }

    /// How the vendor spells the value. For a list of objects, it converts the whole list once
    /// the elements are in the vendor's shape.
    pub fn codec(mut self, codec: Codec) -> Self {
        self.0.codec = Some(codec);
        self
    }

    /// The canonical spelling of the string, or of each string in the list or map. It applies to
    /// the files and to replies alike, and the vendor must accept it.
    pub fn spelled(mut self, spell: fn(&str) -> String) -> Self {
        self.0.spelled = Some(spell);
        self
    }

    /// The same for the whole value, parts of which may be `null` because they are unknown.
    pub fn canonical(mut self, canonical: fn(Value) -> Value) -> Self {
        self.0.canonical = Some(canonical);
        self
    }

    /// A block whose presence turns something on. It reads as present while the vendor's object
    /// passes `is_on`, and is sent with all of its fields.
    pub fn switch(mut self, is_on: fn(&Value) -> bool) -> Self {
        self.0.switch = Some(Switch::When(is_on));
        self
    }

    /// A [`switch`](Self::switch) whose object has `true` under `key` while it is on.
    pub fn switched_by(mut self, key: &'static str) -> Self {
        self.0.switch = Some(Switch::Key(key));
        self
    }

    /// The call that updates it, and whatever is beneath it and names no other.
    pub fn via(mut self, via: &'static Via) -> Self {
        self.0.via = Some(via);
        self
    }

    /// A block that the vendor replaces whole. An update starts from the live object, with the
    /// keys that the table does not know and without its outputs, and clears a field by leaving
    /// it out.
    pub fn whole(mut self) -> Self {
        self.0.whole = true;
        self
    }

    /// Sent whenever its block is, changed or not, in its cleared form if it has no value. At the
    /// top level: sent with every request of its [`via`](Self::via).
    pub fn always(mut self) -> Self {
        self.0.always = true;
        self
    }

    /// The JSON text that clears it, where that is not its `absent` value or its type's zero.
    pub fn cleared_as(mut self, json: &'static str) -> Self {
        self.0.cleared_as = Some(json);
        self
    }

    /// The create request does not take it, so its update call follows.
    pub fn after_create(self) -> Self {
        self.after_create_if(|_| true)
    }

    /// The same, for only some values.
    pub fn after_create_if(mut self, is_late: fn(&Value) -> bool) -> Self {
        self.0.after_create = Some(is_late);
        self
    }
}
