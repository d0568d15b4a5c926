import numpy as np

from baselines_tf2 import TD3
from tests.off_policy_tools import first_gradient, numeric_gradient, q_value, record_updates, scramble, tiny, tower


def test_an_update_smooths_the_target_action_and_then_moves_the_targets():
    model = tiny(TD3, every=5, target_policy_noise=0.9, target_noise_clip=0.6, tau=0.25, learning_rate=0.05)
    weights, calls = scramble(model), record_updates(model)
    after = model.learn(5).get_parameters()
    batch = {name: x[0] for name, x in calls[0][0].items()}
    following, twins = batch["next_observations"], ("qf1", "qf2")
    actions = (np.tanh(tower(weights, "target/pi", "dense", following)) + (0.9 * batch["noise"]).clip(-0.6, 0.6)).clip(
        -1, 1
    )
    least = np.minimum(*(q_value(weights, "target", name, following, actions) for name in twins))
    targets = batch["rewards"] + 0.99 * (1 - batch["dones"]) * least

    def loss(weights):
        values = [q_value(weights, "model", name, batch["observations"], batch["actions"]) for name in twins]
        return sum(np.mean((x - targets) ** 2) for x in values)

    expected = numeric_gradient(loss, weights, "model/values_fn")
    np.testing.assert_allclose(first_gradient(model, "critics_adam"), expected, atol=1e-4)
    for name in (name for name in after if name.startswith("target/")):
        online = after[name.replace("target/", "model/")]
        np.testing.assert_allclose(after[name], 0.75 * weights[name] + 0.25 * online, atol=1e-6)
    model._sync_targets()
    np.testing.assert_array_equal(model.get_parameters()["target/pi/fc0/kernel:0"], after["model/pi/fc0/kernel:0"])
