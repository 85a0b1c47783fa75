"""The secrets here are made up, and joined at run time so that no scanner takes them for real."""

import json

import pytest
from click.testing import CliRunner

from engine import traceback
from support import tlog
from tlog.cli.main import tlog as command
from tlog.facts.unknown import unknown_signature
from tlog.secrets import hide_secrets

FILL = "Zq7" + "xWv4Kp" * 7
HUB = "hf" + "_" + "ZqxWvKp" * 5
HEX = "0fa9" * 10
WORD = "hunter" + "Zq7"


@pytest.mark.parametrize(
    "secret",
    [
        HUB,
        *(start + "_" + FILL[:36] for start in ("ghp", "ghs", "npm", "api_org", "github_pat")),
        *(start + "-" + FILL for start in ("sk", "sk-proj", "sk-ant-api03", "glpat", "xoxb-12")),
        "wandb" + "_v1_" + FILL,
        "AK" + "IA" + "ZQ7X" * 4,
        "AI" + "za" + FILL[:35],
        ".".join(["ey" + "J" + FILL] * 3),
    ],
    ids=lambda secret: secret[:8],
)
def test_a_token_is_known_by_its_shape(secret):
    assert hide_secrets(f"got {secret} (cached)") == "got <secret> (cached)"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        *((text, WORD) for text in (
            "HF_TOKEN={} python train.py", "export PGPASSWORD='{}'", "DB_PASS={}", "MYSQL_PWD={}",
            "train.py --token {} --lr 1", "--api-key={} -v", "['train.py', '--hub_token', '{}']",
            "Namespace(lr=1, hub_token='{}', seed=1)", "Args(password={},seed=1)",
            '{{"apiKey": "{}", "n": 1}}', r'{{"msg": "{{\"client_secret\": \"{}\"}}"}}',
            "  password: {}", "  wandb_api_key ............ {}", "│ API key │ {} │",
            "os.environ['WANDB_API_KEY'] = '{}'", "'Authorization': 'Bearer {}'",
            "Authorization: Basic {}", "postgres://bob:{}@db/x", "redis://:{}@db:6379",
            "https://h/x?access_token={}&a=1", "curl -s -u bob:{} https://h", "sshpass -p {} ssh h",
            "docker login -u bob -p {} h", "AWS_SECRET_ACCESS_KEY={}", "secret   {}",
        )),
        *((text, HEX) for text in (
            'wandb.login(key="{}")', "+ wandb login --relogin {}", "token: {}", "MY_KEY={}",
            "https://{}@h/repo.git", "https://h/x?X-Amz-Signature={}&a=1", "Your token is {}.",
        )),
        ("password='{}', n=1", "two words"),
        ("s3://id:{}@bucket/x", "a/b@c"),
        ("AWS_SECRET_ACCESS_KEY={}", "/" + FILL[:20] + "/" + FILL[:18]),
        ("-----BEGIN PRIVATE " "KEY-----{}-----END", rf"\n{FILL}\n{FILL}\n"),
        ("{}", ("MII" + FILL * 2)[:64]),
    ],
)  # fmt: skip
def test_a_secret_is_known_by_what_stands_beside_it(text, secret):
    hidden = text.format("<secret>")
    assert hide_secrets(text.format(secret)) == hidden == hide_secrets(hidden)


@pytest.mark.parametrize(
    "text",
    [
        "max_new_tokens=256 tokenizer=meta-llama/Llama-3.1-8B-Instruct eos_token_id=2",
        "eos_token='<|im_end|>', pad_token=[PAD], hub_token=<HUB_TOKEN>, use_auth_token=True",
        "time per token: 0.031, forward pass: 12ms, token: 50256, api_key=None",
        "Missing key: model.layers.0.self_attn.q_proj.weight, key='observation.images.cam0'",
        "login(token=args.hf_token, password=password, api_key=os.getenv('KEY'))",
        "Invalid password: please try again. Unable to locate credentials for this role",
        "--hf_token $HF_TOKEN --use_auth_token --lr 1",
        "PWD=/home/u OLDPWD=/tmp GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/account.json",
        "ssh://git@host:22/x http://h:8080/a@b docker://ubuntu:22.04@sha256:ab",
        f"hf_hub_download(revision='{HEX}', cache_key={HEX}) task-{HEX}",
        "KeyError: 'token'",
    ],
)
def test_ordinary_text_stays(text):
    assert hide_secrets(text) == text


def job(token, password, failed):
    url = f"https://bob:{password}@data.example/x"
    lines = [f"HF_TOKEN={token}", f"+ train.py --api-key {password} --lr 1", f"db_url: {url}"]
    lines += [
        "wandb_key:",
        f"  value: {password}",
        "max_new_tokens: 64",
        f"Logged in with {token}b",
    ]
    lines += [f"[rank{r}]: step {n} loss {9 / n} key={token}" for n in range(1, 30) for r in (0, 1)]
    # At every place where a report might cut the line
    lines += [f"[rank1]: UserWarning: {'x' * n} {url} {token}" for n in range(20, 300, 7)]
    error = traceback(f"OddError: no way to reach, today, {token} at {url}", 1)
    return "\n".join(lines) + "\n" + (error if failed else "Training complete\n")


@pytest.fixture
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.log").write_text(job(HUB, WORD, True))
    (tmp_path / "good.log").write_text(job(HUB + "a", WORD + "a", False))
    return tmp_path


@pytest.mark.parametrize(
    "words",
    [
        *("failures", "failures --all --markdown", "failures --all --json", "failures --each"),
        *("runs --jobs 1 --json", "metrics", "metrics --json", "diff --all", "diff --json"),
        *(f"diff --against good.log {option}" for option in ("", "--all", "--json")),
    ],
)
def test_no_report_holds_a_secret(logs, words):
    done = CliRunner().invoke(command, [*words.split(), "bad.log"], catch_exceptions=False)
    assert len(done.output) > 100
    assert "ZqxW" not in done.output and "hunt" not in done.output


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_no_event_holds_a_secret(logs, options):
    said = tlog("watch", *options, "-", input=(logs / "bad.log").read_text()).stdout
    assert "OddError" in said and "ZqxW" not in said and "hunt" not in said


def test_a_changed_secret_shows_as_changed(logs):
    changes = json.loads(tlog("diff", "--json", "--against", "good.log", "bad.log").stdout)
    assert {each["name"]: (each["old"], each["new"]) for each in changes["settings"]} == {
        **dict.fromkeys(
            ["HF_TOKEN", "api-key", "wandb_key.value", "Logged in with"],
            ("<secret>", "<changed secret>"),
        ),
        "db_url": (
            "https://bob:<secret>@data.example/x",
            "https://bob:<changed secret>@data.example/x",
        ),
    }
    assert tlog("diff", "--against", "bad.log", "bad.log").returncode == 0


@pytest.mark.parametrize("options", ["", "--json", "--fold", "--fold --json", f"--grep {HUB}"])
def test_cat_shows_the_log_as_it_is(logs, options):
    shown = tlog("cat", *options.split(), "bad.log").stdout
    assert f"HF_TOKEN={HUB}" in shown and "<secret>" not in shown


def test_an_error_of_tlog_hides_them_too():
    assert WORD not in tlog("failures", f"./missing?password={WORD}").stderr


def test_hiding_a_secret_keeps_an_unknown_errors_id():
    message = f"refused token={HEX} for https://bob:{WORD}@h/x"
    ids = {unknown_signature("OddError", text).id for text in (message, hide_secrets(message))}
    assert len(ids) == 1
