//! `s3://` state, against mocks of services that differ in their conditional writes.

use super::mock::{Mock, Service};
use super::stories::{self, Bucket};
use crate::harness::Project;

const FILES: &str = r#"resource "scaleway_vpc_private_network" "main" { name = "first" }"#;

fn applied(service: Service) -> (Mock, Project) {
    let (mock, project) = (Mock::start(service), Project::new(FILES));
    mock.admit(&project);
    project.apply_ok();
    project.edit("main.tf", "first", "second");
    (mock, project)
}

#[test]
fn an_etag_is_spelt_as_the_service_wants_and_the_probe_leaves_nothing() {
    for service in [Service::S3, Service::BareEtags] {
        let (mock, project) = applied(service);
        assert_eq!(project.apply_ok().writes.len(), 1);
        project.assert_empty_plan();
        let names = ["", ".backup", ".lock"].map(|end| format!("team/trueup.state.json{end}"));
        assert_eq!(mock.names(), names, "{service:?}");
    }
}

#[test]
fn a_paused_holder_is_fenced_off_where_etags_go_without_quotes() {
    stories::a_paused_holder_whose_lease_ran_out_is_fenced_off(&Mock::start(Service::BareEtags));
}

#[test]
fn a_service_that_cannot_lock_is_refused_by_its_fault_and_can_still_be_read() {
    let (mock, project) = applied(Service::S3);
    let before = (mock.names(), project.state());
    for (service, fault) in [
        (Service::Ignoring("if-none-match"), "ignores If-None-Match"),
        (Service::Ignoring("if-match"), "ignores If-Match"),
        (Service::NeverMatching, "refuses its own ETag"),
        (Service::NotImplemented, "does not implement conditional"),
    ] {
        mock.turn_into(service);
        project.refuses("apply -auto-approve").shows(fault);
        assert_eq!((mock.names(), project.state()), before, "{service:?}");
    }
}
