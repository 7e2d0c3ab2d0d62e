//! The samples are built from pieces, so that no scanner takes them for real.

use super::mask;

/// So many letters and digits that look random.
fn noise(length: usize) -> String {
    "Zy9xW1qT4mKb7".chars().cycle().take(length).collect()
}

fn marker(which: &str) -> String {
    format!("-----{which} RSA {} KEY-----", "PRIVATE")
}

#[test]
fn tokens_are_masked_wherever_they_stand() {
    let tokens = [
        ["hf", "_", &noise(37)].concat(),
        ["gh", "p_", &noise(36)].concat(),
        ["gh", "p_", &noise(8), "...", &noise(13)].concat(),
        ["sk", "-ant-api03-", &noise(60)].concat(),
        ["sk", "-proj-", &noise(120)].concat(),
        ["AK", "IA", &noise(16).to_uppercase()].concat(),
        ["xo", "xb-1234567890-1234567890-", &noise(24)].concat(),
        ["sk", "_live_", &noise(24)].concat(),
        ["da", "pi", &"0a1b".repeat(8)].concat(),
        ["ey", "J", &noise(20), ".ey", &noise(30), ".", &noise(43)].concat(),
    ];
    for token in &tokens {
        for place in ["@", "refused @.", "f(@, @)", "{'é': '@'}", r"'one\n@\ntwo'", "t.py::test_a[@]", "?a=@&b=1"] {
            assert_eq!(mask(&place.replace('@', token)), place.replace('@', "[masked]"));
        }
    }
}

#[test]
fn a_secret_of_no_known_form_is_known_by_its_place() {
    for (place, secret) in [
        ("postgres://shop:§@db:5432/shop", "hunter"),
        ("redis://:§@cache", "p@ss"),
        ("https://me:§@host/a", "1a/b"),
        ("Error: postgres://shop:§...", "hunt"),
        ("https://§@host/a.git", &noise(30)),
        ("{'Authorization': 'Basic §'}", &noise(20)),
        ("aws_secret_access_key = §", &noise(40)),
        ("{\"api_key\": \"§\"}", &"0a1b".repeat(8)),
        ("connect(password='§')", "hunter22"),
        ("+ export DB_PASSWORD=§", "correcthorse"),
    ] {
        assert_eq!(mask(&place.replace('§', secret)), place.replace('§', "[masked]"));
    }
}

#[test]
fn a_private_key_is_masked_line_by_line_from_either_marker() {
    let (begin, end, line) = (marker("BEGIN"), marker("END"), noise(64));
    for place in [
        format!("E   {begin}\nE   §\nE   §\nE   ¶\nE   {end}\nE   assert loaded"),
        format!("ValueError: b'{begin}\\n§\\n¶\\n{end}\\n'"),
        format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n§\n§\n\ntests/test_keys.py:4: ValueError"),
        format!("...\n  §\n  §\n  {end}"),
    ] {
        assert_eq!(mask(&place.replace('§', &line).replace('¶', "abc=")), place.replace(['§', '¶'], "[masked]"));
    }
}

#[test]
fn ordinary_text_stays() {
    let code = format!("assert pem.startswith('{}')\nassert pem.endswith('{}')", marker("BEGIN"), marker("END"));
    for text in [
        "AssertionError: assert 'da39a3ee5e6b4b0d3255bfef95601890afd80709' == '356a192b7913b04c54574d18c28d46e6395428ab'",
        "KeyError: 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855'",
        "cache_key = 'd41d8cd98f00b204e9800998ecf8427e', token_hash: 0cc175b9c0f1b6a831c399e269772661",
        "id 123e4567-e89b-12d3-a456-426614174000 at 0x7f00a1b2c300",
        "tests/test_token.py::test_api_key_is_required_for_sha256_digests[secret-1]",
        "tests/test_password.py::TestPassword2::test_reset1",
        "test_discord, test_posts_a_message_to_channels",
        "self.client.login(username='super', password='secret')",
        "token = self.generate_token_for_user(user1); password = get_password2()",
        "hf_hub_download npm_config_cache scikit-learn__scikit-learn-13142 flask-sqlalchemy task-1a2b3c4d5e6f",
        "s.getDefaultConnectionPool ",
        "http://localhost:8000/users/a@example.com git@host:a/b.git ssh://git@host:22/a http://[::1]:80/a@b",
        "Unexpected token ILLEGAL_CHARACTER_IN_NAME, bearer authentication failed",
        &code,
    ] {
        assert_eq!(mask(text), text);
    }
}
