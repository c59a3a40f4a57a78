//! Function calls, and `try` and `can`, which take their arguments unevaluated.

use hcl_edit::Span as _;
use hcl_edit::expr::FuncCall;

use super::Evaluator;
use crate::error::{Error, Result};
use crate::limits::Parts;
use crate::{Type, Value, functions, span_of, stand_in};

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &FuncCall) -> Result<Value> {
        let name = call.name.name.as_str();
        let namespace: Vec<_> = call
            .name
            .namespace
            .iter()
            .map(|part| part.as_str())
            .collect();
        if namespace.first() == Some(&"provider") && self.scope.takes_stand_ins() {
            return Ok(stand_in::guess(name, &namespace.join("::")));
        }
        if !matches!(namespace[..], [] | ["core"]) {
            return Err(Error::fatal(format!(
                "the function `{}::{name}` is not supported",
                namespace.join("::")
            ))
            .with_help(
                "only built-in functions are; pass the result in as a variable".to_owned(),
            ));
        }
        if matches!(name, "try" | "can") {
            let seen = self.sensitive_seen;
            let reshapes = std::mem::take(&mut self.reshapes);
            let result = if name == "try" {
                self.first_success(call)
            } else {
                self.succeeds(call)
            };
            self.reshapes = reshapes;
            let result = match result {
                Err(_) if reshapes && name == "try" => self.first_success(call),
                result => result,
            }?;
            return Ok(
                result.sensitive_if(self.scope.keeps_sensitive() && self.sensitive_seen > seen)
            );
        }
        let function = functions::find(name).map_err(|error| error.at(call.name.name.span()))?;

        let (mut arguments, mut parts) = (Vec::new(), Parts::default());
        for argument in call.args.iter() {
            arguments.push((parts.hold(self.eval(argument)?)?, span_of(argument)));
        }
        if let Some((last, span)) = arguments.pop_if(|_| call.args.expand_final()) {
            if last.has_unknown_length() && (last.ty().is_sequence() || last.ty() == Type::Any) {
                let sensitive = last.has_sensitive()
                    || arguments.iter().any(|(value, _)| value.has_sensitive());
                return Ok(Value::unknown(Type::Any).sensitive_if(sensitive));
            }
            let items = last.as_items().ok_or_else(|| {
                Error::invalid(format!(
                    "`...` needs a list, set or tuple, but this is {}",
                    last.describe()
                ))
                .at(span.clone())
            })?;
            arguments.extend(
                items
                    .iter()
                    .map(|item| (item.clone().sensitive_if(last.is_sensitive()), span.clone())),
            );
        }
        if !self.reshapes || !arguments.iter().any(|(it, _)| stand_in::is_in(it)) {
            return function.call(self, arguments);
        }
        let given: Vec<_> = arguments.iter().map(|(it, _)| it.clone()).collect();
        function.call(self, arguments).or_else(|error| {
            let mut others = stand_in::reshaped(&given).into_iter();
            let found = others.find_map(|other| {
                let other = other.into_iter().map(|it| (it, None));
                function.call(self, other.collect()).ok()
            });
            (found.or_else(|| stand_in::result(name, &given))).ok_or(error)
        })
    }

    fn first_success(&mut self, call: &FuncCall) -> Result<Value> {
        let mut failures = Vec::new();
        for argument in unexpanded(call)? {
            match self.eval(argument) {
                // It may yet fail, once its unknown parts are known.
                Ok(value) if value.has_unknown() => {
                    return Ok(Value::unknown(Type::Any).sensitive_if(value.has_sensitive()));
                }
                Err(error) if error.is_catchable() => failures.push(error.message),
                other => return other,
            }
        }
        Err(Error::invalid(format!(
            "every argument of `try` failed: {}",
            failures.join("; ")
        )))
    }

    fn succeeds(&mut self, call: &FuncCall) -> Result<Value> {
        let [argument] = unexpanded(call)?[..] else {
            return Err(Error::invalid("`can` takes one argument"));
        };
        match self.eval(argument) {
            Ok(value) if value.has_unknown() => Ok(Value::unknown(Type::Bool)),
            Ok(_) => Ok(true.into()),
            Err(error) if error.is_catchable() => Ok(false.into()),
            Err(error) => Err(error),
        }
    }
}

fn unexpanded(call: &FuncCall) -> Result<Vec<&hcl_edit::expr::Expression>> {
    if call.args.expand_final() || call.args.is_empty() {
        return Err(Error::invalid(format!(
            "`{}` needs its arguments written out",
            call.name.name.as_str()
        )));
    }
    Ok(call.args.iter().collect())
}
