//! Functions that change a value's type or its mark.

use super::signature::Shape::{Any, AnyOrNull, Bool};
use super::signature::{Call, Function, function};
use crate::error::Result;
use crate::{Type, Value, convert};

pub(super) const TABLE: &[Function] = &[
    whole("tobool", |call| convert(&call[0], &Type::Bool)),
    whole("tonumber", |call| convert(&call[0], &Type::Number)),
    whole("tostring", |call| convert(&call[0], &Type::String)),
    whole("tolist", |call| convert(&call[0], &Type::list(Type::Any))),
    whole("toset", |call| convert(&call[0], &Type::set(Type::Any))),
    whole("tomap", |call| convert(&call[0], &Type::map(Type::Any))),
    whole("sensitive", |call| Ok(call[0].clone().sensitive())),
    whole("nonsensitive", nonsensitive),
    // No ephemeral value gets this far: a scope refuses the reference.
    whole("ephemeralasnull", |call| Ok(call[0].clone())),
    function("issensitive", &[AnyOrNull], Bool, is_sensitive)
        .sees_unknown()
        .sees_marks(),
];

const fn whole(name: &'static str, body: fn(&mut Call) -> Result<Value>) -> Function {
    function(name, &[AnyOrNull], Any, body)
        .sees_unknown()
        .sees_marks()
}

fn nonsensitive(call: &mut Call) -> Result<Value> {
    Ok(if call.evaluator.scope.keeps_sensitive() {
        call[0].clone()
    } else {
        call[0].unmarked()
    })
}

fn is_sensitive(call: &mut Call) -> Result<Value> {
    let may_yet_be = call[0].is_unknown() && !call[0].is_sensitive();
    Ok(if may_yet_be {
        Value::unknown(Type::Bool)
    } else {
        call[0].is_sensitive().into()
    })
}
