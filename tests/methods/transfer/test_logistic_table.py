import numpy as np
import pytest
import torch

from hpobench.tasks.table.store import open_table

recording = pytest.importorskip("experiments.transfer.record_logistic", reason="needs the extra `meta`")


def trained_alone(x, y, params):
    """With torch's own layers, gradients and optimiser, and the recording's random numbers."""
    model = torch.nn.Linear(x.shape[1], 3)
    for tensor in model.parameters():
        torch.nn.init.zeros_(tensor)
    generator = torch.Generator().manual_seed(recording.SEED)
    for _ in range(recording.EPOCHS):
        order = torch.randperm(len(x), generator=generator)
        kept = torch.rand(len(x), x.shape[1] + 1, generator=generator)[:, :-1] >= params["dropout"]
        for rows in order.split(params["batch_size"]):
            loss = torch.nn.functional.cross_entropy(
                model((x * kept)[rows] / (1 - params["dropout"])), y[rows]
            )
            (loss + params["l2"] / 2 * model.weight.square().sum()).backward()
            for tensor in model.parameters():
                tensor.data -= params["lr"] * tensor.grad
                tensor.grad = None
    return torch.cat([model.weight, model.bias[:, None]], 1).detach()


def test_the_batch_trains_each_configuration_as_it_would_train_alone():
    x = torch.randn(130, 4, generator=torch.Generator().manual_seed(1))
    y, configurations = x[:, :3].argmax(1), recording.design(6)
    assert len({params["batch_size"] for params in configurations}) > 3
    for weights, params in zip(recording.train(x, y, 3, configurations), configurations, strict=True):
        torch.testing.assert_close(weights, trained_alone(x, y, params), atol=1e-4, rtol=1e-3)


def test_an_index_becomes_a_table_with_families_and_meta_features(tmp_path):
    x = np.random.default_rng(0).normal(size=(100, 2))
    lines = ["a,b,kind", *(f"{a},{b},{'yes' if a > 0 else 'no'}" for a, b in x)]
    (tmp_path / "signs.csv").write_text("\n".join(lines))
    (tmp_path / "index.csv").write_text("file,target,task,family\nsigns.csv,kind,classification,toys\n")
    recording.main([str(tmp_path / "index.csv"), str(tmp_path / "table"), "--rows", "8"])
    table = open_table(str(tmp_path / "table"))
    assert (table.entry("signs").family, table.entry("signs").features["numberofinstances"]) == ("toys", 100)
    assert len(table.curves("signs")) == 8
    assert table.curves("signs").losses.min() <= 0.1
