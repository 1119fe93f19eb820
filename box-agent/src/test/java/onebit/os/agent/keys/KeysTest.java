package onebit.os.agent.keys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestSettings;
import onebit.os.api.KeyRequest;
import onebit.os.api.KeyRequest.Listed;
import onebit.os.api.SettingsRequest;
import onebit.os.base.BadInput;
import onebit.os.settings.Setting;
import org.apache.hc.core5.http.message.BasicHttpRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The agent changes the keys, and the gateway's check reads what it has left. */
class KeysTest {
    private static final String STORED = "/var/lib/1bit/settings/api-key";
    private static final String FIRST = "the-boxs-first-key";
    private static final KeyVerdict DEFAULT = new KeyVerdict.Caller("default", false);

    private static TestBox withItsOwnKey(TestBox box) throws IOException {
        box.write(STORED, FIRST + "\n");
        box.write(STORED + "-is-ours", "");
        return box.boot();
    }

    private static String add(TestBox box, String name, boolean admin) {
        return box.call(new KeyRequest.Add(name, admin)).text();
    }

    private static KeyVerdict check(TestBox box, String key) throws IOException {
        return check(new KeyCheck(box.path("/")), key);
    }

    private static KeyVerdict check(KeyCheck check, String key) throws IOException {
        var request = new BasicHttpRequest("GET", "/v1/models");
        request.setHeader("Authorization", "Bearer " + key);
        return check.check(request);
    }

    @Test
    void aChangeTakesEffectAtOnceAndLeavesTheOtherKeys() throws IOException {
        try (var box = withItsOwnKey(new TestBox())) {
            var running = new KeyCheck(box.path("/"));
            var ann = add(box, "ann@example.org", false);
            var bob = add(box, "bob", true);
            assertThat(check(running, ann)).isEqualTo(new KeyVerdict.Caller("ann@example.org", false));
            assertThat(box.call(new KeyRequest.ListKeys()))
                    .containsExactly(
                            new Listed("default", false, Optional.empty()),
                            new Listed("ann@example.org", false, Optional.of("2027-01-04")),
                            new Listed("bob", true, Optional.of("2027-01-04")));

            box.call(new KeyRequest.Revoke("ann@example.org"));
            assertThat(check(running, ann)).isEqualTo(KeyVerdict.Refused.NO_KEY);
            assertThat(check(running, bob)).isEqualTo(new KeyVerdict.Caller("bob", true));
            assertThat(check(running, FIRST)).isEqualTo(DEFAULT);
            assertThat(add(box, "ann@example.org", false)).isNotEqualTo(ann);
            assertThat(check(running, ann)).isEqualTo(KeyVerdict.Refused.NO_KEY);
            assertThat(box.systemd.log).noneMatch(line -> line.contains("1bit-serve.") || line.contains("proxy"));
        }
    }

    @Test
    void noFileHasTheKeyAndItsHashOpensNothing() throws IOException {
        try (var box = withItsOwnKey(new TestBox())) {
            var key = add(box, "ann", true);
            try (var files = Files.walk(box.path("/"))) {
                for (var file : files.filter(Files::isRegularFile).toList()) {
                    assertThat(file + Files.readString(file)).doesNotContain(key.substring(5));
                }
            }
            var hash = new NamedKeys(box.path("/")).list().getFirst().file().getFileName();
            assertThat(check(box, hash.toString())).isEqualTo(KeyVerdict.Refused.NO_KEY);
            assertThat(check(box, "1bit-" + hash)).isEqualTo(KeyVerdict.Refused.NO_KEY);
        }
    }

    @Test
    void theDefaultKeyIsNeverAnAdmins() throws IOException {
        try (var box = withItsOwnKey(new TestBox())) {
            var admin = add(box, "ann", true);
            new TestSettings(box).apply("api_key = '%s'".formatted(admin));
            assertThat(check(box, admin)).isEqualTo(DEFAULT);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "default", "Default", "ANN", "../x", "a b", "-a", ".a", "a\n", "größe", "(box)"})
    void aBadOrTakenNameChangesNothing(String name) throws IOException {
        try (var box = withItsOwnKey(new TestBox())) {
            add(box, "ann", false);
            assertThatThrownBy(() -> add(box, name, true)).isInstanceOf(BadInput.class);
            assertThatThrownBy(() -> box.call(new KeyRequest.Revoke("an"))).hasMessageContaining("no key 'an'");
            assertThat(box.call(new KeyRequest.ListKeys()))
                    .extracting(Listed::name)
                    .containsExactly("default", "ann");
        }
    }

    @Test
    void theKeysAreLimitedInNumber() throws IOException {
        try (var box = withItsOwnKey(new TestBox())) {
            for (int n = 1; n < KeyCalls.MOST_KEYS; n++) {
                box.write("/var/lib/1bit/keys/" + n, "key%d user 2027-01-01\n".formatted(n));
            }
            add(box, "last", false);
            assertThatThrownBy(() -> add(box, "more", false)).hasMessageContaining("1000 named keys");
        }
    }

    @Test
    void aKeyThatWasPrintedWorksAndOneThatFailedIsNotThere() throws IOException {
        var printed = new AtomicReference<String>();
        new Mishap(KeysTest::withItsOwnKey, box -> printed.set(add(box, "ann", true)), (box, told) -> {
                    assertThat(check(box, FIRST)).isEqualTo(DEFAULT);
                    if (told == Mishap.Told.DONE) {
                        assertThat(check(box, printed.get())).isEqualTo(new KeyVerdict.Caller("ann", true));
                    } else if (told == Mishap.Told.FAILED) {
                        assertThat(box.call(new KeyRequest.ListKeys())).hasSize(1);
                    }
                })
                .atEveryStep();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ann", "default"})
    void aRevokedKeyStaysRevoked(String name) throws IOException {
        var ann = new AtomicReference<String>();
        new Mishap(
                        box -> ann.set(add(withItsOwnKey(box), "ann", false)),
                        box -> box.call(new KeyRequest.Revoke(name)),
                        (box, told) -> {
                            boolean isDefault = name.equals("default");
                            assertThat(check(box, isDefault ? ann.get() : FIRST))
                                    .isInstanceOf(KeyVerdict.Caller.class);
                            var verdict = check(box, isDefault ? FIRST : ann.get());
                            if (told == Mishap.Told.DONE) {
                                assertThat(verdict).isEqualTo(KeyVerdict.Refused.NO_KEY);
                            }
                            // All that the first version looks at. Without the file it would make a new key.
                            assertThat(box.path(STORED)).hasContent(isDefault && !verdict.equals(DEFAULT) ? "" : FIRST);
                        })
                .atEveryStep();
    }

    @Test
    void revokingNeedsNoRoom() throws IOException {
        try (var box = withItsOwnKey(new TestBox())) {
            add(box, "ann", false);
            box.power.fillAfter(0);
            box.call(new KeyRequest.Revoke("ann"));
            assertThat(box.call(new KeyRequest.Revoke("default")).text()).contains("No key opens the API");
        }
    }

    @Test
    void aBoxWithOnlyNamedKeysIsHealthyAndCanCheckItself() throws IOException {
        try (var box = withItsOwnKey(new TestBox())) {
            assertThat(KeyForChecks.of(box.path("/"))).isEqualTo(FIRST);
            add(box, "ann", false);
            box.call(new KeyRequest.Revoke("default"));
            new TestSettings(box).apply("hostname = 'other'");
            box.boot();

            assertThat(box.agent.serving.status().problems()).isEmpty();
            assertThatThrownBy(() -> box.call(new KeyRequest.Show())).hasMessageContaining("is revoked");
            assertThat(box.call(new SettingsRequest.Read(true)).values()).doesNotContainKey(Setting.API_KEY);
            var forChecks = KeyForChecks.of(box.path("/"));
            assertThat(check(box, forChecks)).isEqualTo(new KeyVerdict.Caller("(box)", false));
            assertThat(check(box.boot(), forChecks)).isEqualTo(KeyVerdict.Refused.NO_KEY);
            assertThat(check(box, box.call(new KeyRequest.Rotate()).text())).isEqualTo(DEFAULT);
        }
    }
}
