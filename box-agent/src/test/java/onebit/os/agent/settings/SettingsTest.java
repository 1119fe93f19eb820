package onebit.os.agent.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static onebit.os.agent.testing.TestSettings.FRESH_LOGIN;
import static onebit.os.agent.testing.TestSettings.OLD_LOGIN;
import static onebit.os.agent.testing.TestSettings.sshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import onebit.os.agent.calls.Dispatcher;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestSettings;
import onebit.os.api.Reply;
import onebit.os.api.SettingsRequest;
import onebit.os.api.SettingsRequest.Confirm;
import onebit.os.api.Wire;
import onebit.os.base.BadInput;
import onebit.os.base.Malformed;
import onebit.os.base.TryLater;
import onebit.os.settings.Setting;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    /** As the first version stores them. */
    private static final Map<String, String> OLD = Map.of(
            "hostname", "lab\n",
            "api-key", "the-first-key\n",
            "api-key-is-ours", "",
            "ssh-keys", sshKey("laptop") + "\n",
            "wifi-file", "Home.psk\n",
            "wifi", "[Security]\nPassphrase=old\\spassword\n[Settings]\nHidden=false\n",
            "channel", "Weekly\n");

    private static final String HARMLESS = "hostname = 'den'\napi_key = 'the-second-key'\nunset = ['update']";
    private static final String RISKY = "hostname = 'den'\nnetwork.address = '10.0.0.2/24'\nunset = ['wifi']";

    private TestBox box;
    private TestSettings settings;

    private void prepare(TestBox fresh) throws IOException {
        box = fresh;
        settings = new TestSettings(box);
        settings.store(OLD);
        box.boot();
    }

    private void start() throws IOException {
        prepare(new TestBox());
    }

    @AfterEach
    void stop() throws IOException {
        box.close();
    }

    private Map<String, String> storedAfter(String boxToml) throws IOException {
        start();
        settings.applyAndConfirm(boxToml);
        var stored = settings.stored();
        box.close();
        return stored;
    }

    private String keyInForce() throws IOException {
        return Files.readString(box.path("/run/1bit/api-key"));
    }

    @Test
    void whatIsLeftOutStaysByteForByteAndSecretsAreMasked() throws IOException {
        start();
        var plan = settings.apply("api_key = 'the-second-key'\nupdate.login = 'me:hunter2'\nunset = ['hostname']");
        assertThat(plan.confirmBy()).isEmpty();
        assertThat(plan.differences())
                .extracting(difference -> String.join(" ", difference.row()))
                .containsExactly("- hostname lab", "~ api_key (secret) -> (secret)", "+ update.login (secret)");
        var expected = new TreeMap<>(OLD);
        expected.keySet().removeAll(List.of("hostname", "api-key-is-ours"));
        expected.putAll(Map.of("api-key", "the-second-key\n", "update-login", "me:hunter2\n"));
        assertThat(settings.stored()).isEqualTo(expected).isEqualTo(settings.inForce);
        assertThat(keyInForce()).isEqualTo("the-second-key\n");
        assertThat(new StoredSettings(box.machine).updateLogin()).contains(new StoredSettings.Login("me", "hunter2"));
        assertThat(box.systemd.log).doesNotContain("reboot");
    }

    @Test
    void anUnsetApiKeyIsReplacedByOneOfTheBoxsOwn() throws IOException {
        start();
        settings.apply("api_key = 'the-second-key'");
        settings.apply("unset = ['api_key']");
        assertThat(settings.stored()).containsKey("api-key-is-ours").containsEntry("api-key", keyInForce());
        assertThat(keyInForce()).matches("[0-9a-f]{32}\n");
    }

    @Test
    void oneKeyOfATableChangesAlone() throws IOException {
        start();
        settings.applyAndConfirm("[network]\naddress = '10.0.0.2/24'\ngateway = '10.0.0.1'");
        settings.applyAndConfirm("network.dns = ['9.9.9.9']\nwifi.password = 'new password'");
        assertThat(settings.stored().get("network"))
                .contains("Address=10.0.0.2/24\n", "Gateway=10.0.0.1\n", "DNS=9.9.9.9\n");
        assertThat(settings.stored()).containsEntry("wifi-file", "Home.psk\n");
        assertThatThrownBy(() -> settings.apply("network.address = '10.1.0.2/24'"))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining("the gateway 10.0.0.1 is not in the network");
        settings.applyAndConfirm("unset = ['network.address', 'wifi.password']");
        assertThat(settings.stored()).doesNotContainKey("network").containsEntry("wifi-file", "Home.open\n");
    }

    @Test
    void aRiskyChangeIsStoredOnlyAfterAFreshLogin() throws IOException {
        start();
        var plan = settings.apply(RISKY);
        assertThat(plan.confirmBy())
                .contains(
                        new SettingsRequest.Login(Optional.of("10.0.0.2"), false, "lab", TestSettings.publicHostKey()));
        assertThat(settings.inForce).containsKey("network").doesNotContainKey("wifi");
        assertThat(settings.inForce).containsEntry("hostname", "lab\n").containsEntry("ssh-keys", OLD.get("ssh-keys"));
        assertThat(box.agent.settings.status().unconfirmed().orElseThrow().keys())
                .containsExactly("hostname", "wifi.ssid", "wifi.password", "network.address");
        assertThatThrownBy(() -> box.call(new Confirm(Optional.empty(), OLD_LOGIN)))
                .hasMessageContaining("older than the change");
        assertThatThrownBy(() -> box.call(new Confirm(Optional.of("another"), FRESH_LOGIN)))
                .hasMessageContaining("no such change");
        assertThatThrownBy(() -> settings.apply(HARMLESS)).isInstanceOf(TryLater.class);
        assertThatThrownBy(() -> box.agent.settings.whileUnchanged(() -> 1)).isInstanceOf(TryLater.class);
        assertThat(settings.stored()).isEqualTo(OLD);

        box.restartAgent();
        // The second is a client that did not get the first answer.
        for (int times = 0; times < 2; times++) {
            box.call(new Confirm(Optional.of(plan.id()), FRESH_LOGIN));
        }
        settings.passDeadline();
        assertThat(settings.stored()).isEqualTo(settings.inForce).containsKey("network");
        assertThat(settings.inForce).containsEntry("hostname", "den\n").doesNotContainKeys("wifi", "wifi-file");
        assertThat(box.agent.settings.status().unconfirmed()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"deadline", "power cut", "undo"})
    void withoutOneItIsUndone(String by) throws IOException {
        start();
        settings.apply("ssh_keys = ['%s']\napi_key = 'the-second-key'".formatted(sshKey("typo")));
        assertThat(settings.inForce).containsEntry("ssh-keys", sshKey("typo") + "\n");
        switch (by) {
            case "deadline" -> settings.passDeadline();
            case "power cut" -> box.boot();
            default -> box.call(new SettingsRequest.Undo());
        }
        assertThatThrownBy(() -> box.call(new Confirm(Optional.empty(), FRESH_LOGIN)))
                .hasMessageContaining("has undone it");
        assertThat(settings.inForce).isEqualTo(settings.stored()).isEqualTo(OLD);
        assertThat(keyInForce()).isEqualTo("the-first-key\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {HARMLESS, RISKY})
    void aChangeIsWholeOrNotAtAllWhateverHappens(String boxToml) throws IOException {
        var changed = storedAfter(boxToml);
        assertThat(changed).containsEntry("hostname", "den\n");
        new Mishap(this::prepare, _ -> settings.applyAndConfirm(boxToml), (_, told) -> {
                    assertThat(settings.stored())
                            .isIn(
                                    switch (told) {
                                        case DONE -> List.of(changed);
                                        case FAILED -> List.of(OLD);
                                        case NOTHING -> List.of(OLD, changed);
                                    });
                    var status = box.agent.settings.status();
                    assertThat(status.unconfirmed().isPresent()).isEqualTo(!settings.inForce.equals(settings.stored()));
                    assertThat(status.problems()).isEmpty();
                    settings.passDeadline();
                    assertThat(settings.inForce).isEqualTo(settings.stored());
                    assertThat(keyInForce()).isEqualTo(settings.stored().get("api-key"));
                })
                .atEveryStep();
    }

    @Test
    void aChangeThatTheSystemRefusesIsTakenBack() throws IOException {
        start();
        var reset = box.systemd.onStart.get(TestSettings.RESET);
        box.systemd.onStart.put(TestSettings.RESET, () -> {
            reset.run();
            Malformed.unless(settings.inForce.get("hostname").equals("lab\n"), "it failed");
        });
        assertThatThrownBy(() -> settings.apply(HARMLESS)).hasMessageContaining("was undone");
        assertThat(settings.inForce).containsKey("api-key-is-ours").containsEntry("channel", "Weekly\n");
        assertThat(keyInForce()).isEqualTo("the-first-key\n");
    }

    @Test
    void aPlanThatAnotherOperatorHasOvertakenIsRefused() throws IOException {
        start();
        var change = settings.change("hostname = 'den'");
        var plan = box.call(new SettingsRequest.MakePlan(change));
        settings.apply("hostname = 'other'");
        assertThatThrownBy(() -> box.call(new SettingsRequest.Apply(change, plan.id())))
                .hasMessageContaining("someone else");
        assertThat(settings.stored()).containsEntry("hostname", "other\n");
    }

    @Test
    void theAgentChecksAgainAndThePageMayAskNothing() throws IOException {
        start();
        var request = """
                {"api":1,"call":"settings.plan","with":{"change":{"values":{"%s":"%s"}}}}""";
        assertThatThrownBy(() -> Wire.decode(Wire.parse(
                        request.formatted("network.allow", "10.0.0.0/8 accept").getBytes(UTF_8))))
                .hasMessageContaining("invalid for network.allow");
        assertThatThrownBy(() -> Wire.decode(
                        Wire.parse(request.formatted("../model", "x").getBytes(UTF_8))))
                .isInstanceOf(BadInput.class);
        assertThat(box.agent.dispatcher.answer(new SettingsRequest.Read(false), Dispatcher.Caller.GATEWAY, _ -> {}))
                .isInstanceOf(Reply.Problem.class);
    }

    @Test
    void secretsAreReadOnlyOnRequest() throws IOException {
        start();
        var current = box.call(new SettingsRequest.Read(false));
        assertThat(current.withheld()).containsExactly(Setting.API_KEY, Setting.WIFI_PASSWORD);
        assertThat(current.values().values()).containsExactlyInAnyOrder("lab", sshKey("laptop"), "Home", "weekly");
        assertThat(box.call(new SettingsRequest.Read(true)).values())
                .containsEntry(Setting.WIFI_PASSWORD, "old password");
    }

    @Test
    void thePowerModeMustBeOneThatTheFirmwareOffers() throws IOException {
        start();
        assertThatThrownBy(() -> settings.apply("power_mode = 'quiet'")).hasMessageContaining("offers no power mode");
        box.write("/sys/firmware/acpi/platform_profile_choices", "low-power balanced performance\n");
        assertThatThrownBy(() -> settings.apply("power_mode = 'quiet'")).hasMessageContaining("no power mode 'quiet'");
        settings.apply("power_mode = 'Low-Power'");
        assertThat(settings.inForce).containsEntry("power-mode", "low-power\n");
    }

    @Test
    void whatAnOlderVersionTookUncheckedIsNamedAndCanBeMended() throws IOException {
        start();
        settings.store(Map.of("channel", "week/y\n", "network", "10.0.2.15/24\n", "reboot-window", "at night\n"));
        assertThat(String.join("\n", box.agent.settings.status().problems()))
                .contains("'week/y' is invalid for update.channel", "settings/network is not applied", "'at night'");
        var stored = new StoredSettings(box.machine);
        assertThat(List.of(stored.channel(), stored.rebootWindow())).containsExactly("stable", "never");
        settings.applyAndConfirm("unset = ['update', 'network']");
        assertThat(box.agent.settings.status().problems()).isEmpty();
        assertThat(stored.rebootWindow()).isEqualTo("03:00-05:00");
    }
}
