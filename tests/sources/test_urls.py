import pytest

from tlog.errors import TlogError
from tlog.sources.specs import FileSpec, parse


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("s3://bucket/run.log", "aws s3 cp s3://bucket/run.log - | tlog view"),
        ("gs://bucket/a b.log", "gcloud storage cat 'gs://bucket/a b.log' | tlog view"),
        ("https://me:hunter2@example.invalid/a.log", "curl -fsSL URL | tlog view"),
        ("sftp://gpu01/a.log", "host:/path"),
        ("minio://bucket/run.log", "If minio is an ssh host, write minio:/path"),
    ],
)
def test_a_url_is_refused_with_the_pipe_that_works(url, advice):
    with pytest.raises(TlogError) as refusal:
        parse(url)
    assert advice in str(refusal.value)


def test_a_host_before_two_slashes_is_no_url():
    assert parse("gpu01://runs/a.log") == [FileSpec("//runs/a.log", "gpu01")]
