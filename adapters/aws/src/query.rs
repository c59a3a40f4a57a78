//! The Query APIs, which take forms and answer in XML.

use roxmltree::{Document, Node};
use trueup_adapter_sdk::{
    Context, Error, Json, Method, Refusal, Request, Response, Result, Value, schemes,
};

pub(crate) struct Service {
    pub name: &'static str,
    version: &'static str,
}

pub(crate) const STS: Service = Service {
    name: schemes::aws::STS,
    version: "2011-06-15",
};
pub(crate) const EC2: Service = Service {
    name: "ec2",
    version: "2016-11-15",
};
pub(crate) const AUTO_SCALING: Service = Service {
    name: "autoscaling",
    version: "2011-01-01",
};

impl Service {
    /// `arguments` is an object of strings.
    pub(crate) fn request(&self, region: &str, action: &str, mut arguments: Value) -> Request {
        arguments["Action"] = action.into();
        arguments["Version"] = self.version.into();
        let request = Request::new(self.name, Method::Post, "");
        request.in_region(region).body(arguments)
    }
}

/// The action's result, or its error with the code at the start of the message.
pub(crate) fn read(cx: &Context, request: &Request) -> Result<Value> {
    let response = cx.fetch(request)?;
    match response.is_success() {
        true => result(request, &response),
        false => Err(cx.error(request, &response)),
    }
}

/// What a successful reply holds.
pub(crate) fn result(request: &Request, response: &Response) -> Result<Value> {
    let action = request.body.as_ref().and_then(|body| body.text("Action"));
    let action = action.unwrap_or_default();
    let mut reply = parse(&response.body).pull(&format!("{action}Response"));
    if reply.is_null() {
        let why = format!("the reply is not that of {action}");
        return Err(Error::inconclusive(request, response.status, why));
    }
    // EC2 alone has no element around the result.
    let result = reply.pull(&format!("{action}Result"));
    Ok(if result.is_null() { reply } else { result })
}

/// `None` if the reply is no error of a Query API.
pub(crate) fn refusal(response: &Response) -> Option<Refusal> {
    let reply = parse(&response.body);
    let places = ["ErrorResponse.Error", "Response.Errors.Error"];
    let error = places
        .map(|path| reply.at(path))
        .into_iter()
        .find(|it| it.is_object())?;
    let (code, message) = (
        error.text("Code")?,
        error.text("Message").unwrap_or_default(),
    );
    let request_id = (reply.text("ErrorResponse.RequestId")).or(reply.text("Response.RequestID"));
    Some(Refusal {
        message: format!("{code}: {message}"),
        request_id: request_id.map(str::to_owned),
        transient: matches!(code, "Throttling" | "RequestLimitExceeded"),
    })
}

/// The document as JSON under its root's name, or null if it is not XML.
fn parse(text: &str) -> Value {
    let mut json = Value::Null;
    if let Ok(document) = Document::parse(text.trim_start()) {
        let root = document.root_element();
        json[root.tag_name().name()] = convert(root);
    }
    json
}

/// Every scalar is a string, and so is an empty list.
fn convert(element: Node<'_, '_>) -> Value {
    let children = element.children().filter(Node::is_element);
    match children.clone().next().map(|first| first.tag_name().name()) {
        None => element.text().unwrap_or_default().trim().into(),
        Some("item" | "member") => children.map(convert).collect(),
        Some(_) => (children.map(|child| (child.tag_name().name(), convert(child)))).collect(),
    }
}
