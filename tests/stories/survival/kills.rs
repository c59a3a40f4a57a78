//! SIGKILL before and after every write request. One more run converges each time.

use trueup_sim::Moment;

use super::clouds::{Cloud, one_pool, quick_project};

/// Replacement by way of a successor has stories of its own.
const APPLY: &str = "apply -auto-approve --replace-strategy delete-first";
const DESTROY: &str = "destroy -auto-approve";

fn survives_every_kill(cloud: Cloud, moment: Moment) {
    let project = quick_project(None);
    let life = [
        ("create", Some(one_pool(1, "a", false))),
        ("update", Some(one_pool(2, "b", false))),
        ("replace", Some(one_pool(2, "b", true))),
        ("destroy", None),
    ];
    let mut kills = [0; 4];
    for nth in 1.. {
        for (stage, (name, pools)) in life.iter().enumerate() {
            let command = if pools.is_some() { APPLY } else { DESTROY };
            pools.iter().for_each(|pools| cloud.write(&project, pools));
            let first = project.kill_at_write(command, nth, moment);
            let context = format!("{cloud:?} {name}, killed {moment:?} write {nth}: {first}");
            if first.code.is_none() {
                kills[stage] += 1;
                let second = project.run(command);
                assert!(second.code == Some(0), "{context}{second}");
            } else {
                first.exits(0);
            }
            match pools {
                Some(pools) => {
                    cloud.assert_holds(&project.sim, pools, &context);
                    project.assert_empty_plan();
                }
                None => {
                    cloud.assert_empty(&project.sim, &context);
                    assert_eq!(project.ok("state list").stdout, "", "{context}");
                }
            }
        }
        if !kills.contains(&nth) {
            break;
        }
    }
    assert!(
        kills[0] >= 2 && kills[1] >= 1 && kills[2] >= 2 && kills[3] >= 2,
        "{kills:?}"
    );
}

macro_rules! kills {
    ($($name:ident: $cloud:ident $moment:ident,)*) => {$(
        #[test]
        fn $name() {
            survives_every_kill(Cloud::$cloud, Moment::$moment);
        }
    )*};
}

kills! {
    aws_before_each_write: Aws Before,
    aws_after_each_write: Aws After,
    google_before_each_write: Google Before,
    google_after_each_write: Google After,
    scaleway_before_each_write: Scaleway Before,
    scaleway_after_each_write: Scaleway After,
    ovh_before_each_write: Ovh Before,
    ovh_after_each_write: Ovh After,
    azure_before_each_write: Azure Before,
    azure_after_each_write: Azure After,
    ionos_before_each_write: Ionos Before,
    ionos_after_each_write: Ionos After,
}
