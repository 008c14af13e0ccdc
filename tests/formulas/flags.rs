//! Steps as flags of `convert`.

use crate::SALES;
use crate::common::Sandbox;

#[test]
fn steps_apply_in_the_order_given_and_are_saved() {
    let sandbox = Sandbox::with(&[("in.csv", SALES)]);
    let flags = [
        ["--add", "total = [quantity] * [price]"],
        ["--sort", "store"],
        ["--sort", "-total"],
        ["--filter", r#"[store] = "North""#],
        ["--add", "total=-[total]"],
        ["--step", "{ select = ['store', 'total'] }"],
        ["--save-job", "job.toml"],
    ];
    let expected = "store,total\nNorth,-49.00\nNorth,-19.00\n";
    assert_eq!(
        sandbox.run(&[&["convert", "in.csv", "-"], flags.as_flattened()].concat()).ok().stdout,
        expected
    );
    assert_eq!(sandbox.run(&["run", "job.toml"]).ok().stdout, expected);
}

#[test]
fn a_wrong_flag_says_what_to_write() {
    let sandbox = Sandbox::with(&[("in.csv", SALES)]);
    for (flag, value, words) in [
        ("--add", "[a] * 2", "--add 'Name=FORMULA'"),
        ("--step", "top 3", "--step '{ top = 10 }'"),
        ("--step", "{ topp = 3 }", "did you mean top?"),
        ("--filter", "[prise] > 1", "did you mean price?"),
        ("--filter", "1 +", "at character 4"),
    ] {
        sandbox.run(&["convert", "in.csv", "-", flag, value]).exits(2, &[words]);
    }
}
