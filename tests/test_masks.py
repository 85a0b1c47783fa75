import pytest

from tlog.facts.unknown import unknown_signature
from tlog.masks import wording


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("saved /a/b/step-10 in 3.2 s at 10:00:01", "saved /c/step-2000 in 41 ms at 23:59:59"),
        ("run fluffy-cloud-12 on 10.0.0.1:29500", "run ft-3e1ab21b on 192.168.7.20:40112"),
        ("targets: {'q_proj', 'k_proj', 'v_proj'}", "targets: {'v_proj', 'q_proj', 'k_proj'}"),
        (
            "Map:   0%|          | 0/90 [00:00<?, ? examples/s]",
            "Map: 100%|██████████| 90/90 [01:02<00:00, 1.45s/ examples]",
        ),
        ("Reading: 0 rows [00:00, ? rows/s]", "Reading: 512 rows [00:07, 70.1 rows/s]"),
    ],
)
def test_messages_of_one_kind_have_one_wording(one, other):
    assert wording(one) == wording(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("KeyError: 'label'", "KeyError: 'input'"), ("loss 2.5", "loss nan"), ("a/x.py", "a/y.py")],
)
def test_other_words_make_another_kind(one, other):
    assert wording(one) != wording(other)


def test_the_ids_of_unknown_errors_stay_as_released():
    message = "no 'x' in /a/b at step 12, 13 of [1, 2]: True, tensor(3.)"
    assert unknown_signature("pkg.OddError", message).id == "unknown.OddError.5af65424"
