//! Serves the simulator until the process is ended, after printing its environment for a shell.

use trueup_sim::{Options, Simulator, StartError};

fn main() -> Result<(), StartError> {
    let simulator = Simulator::start(Options::default())?;
    for (name, value) in simulator.environment() {
        println!("export {name}={value}");
    }
    loop {
        std::thread::park();
    }
}
