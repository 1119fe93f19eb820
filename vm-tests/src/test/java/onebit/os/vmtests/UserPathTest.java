package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import onebit.os.api.SettingsRequest;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.crypto.Certificates;
import onebit.os.disk.Layout;
import onebit.os.gguf.ProbeModel;
import onebit.os.image.DiskImage;
import onebit.os.settings.SshKey;
import onebit.os.store.FileStamp;
import onebit.os.testing.Cli;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import onebit.os.vm.Api;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One box from a stick to its owner's models, in the order in which an owner gets there. */
class UserPathTest {
    private static final String KEY = "the-owners-key-1234";
    private static final String IDENTITY = "cat /etc/machine-id; ssh-keygen -y -f /run/1bit/host-key";

    @TempDir
    Path work;

    private Path stick;
    private Vm vm;
    private FileServer web;
    private Operator owner;

    @BeforeEach
    void flashAndBoot() throws IOException {
        web = new FileServer(Files.createDirectory(work.resolve("web")));
        Files.write(work.resolve("first.gguf"), TestModels.shouting('z'));
        Cli.finish(
                        new ProcessBuilder("sh", "-ec", "chmod 600 first.gguf; ssh-keygen -q -t ed25519 -N '' -f id")
                                .directory(work.toFile()),
                        "")
                .succeeded();
        Shared.write(work.resolve("box.toml"), """
                hostname = "lab"
                api_key = "%s"
                ssh_keys = ["id.pub"]
                time_zone = "Asia/Tokyo"
                models = [{ source = "first.gguf", aliases = ["claude-*"] }]
                [network]
                address = "10.0.2.15/24"
                allow = ["203.0.113.0/24"]
                [wifi]
                ssid = "Home"
                password = "the wifi password"
                [update]
                channel = "weekly"
                """.formatted(KEY));
        var cli = new Cli(work).env("HF_ENDPOINT", web.address()).env("HF_TOKEN", "hf_the_token");
        stick = Disks.used(work.resolve("stick"), 512);
        // Larger than the disk that it is to be installed on.
        try (var file = new RandomAccessFile(stick.toFile(), "rw")) {
            file.setLength(2 * Disks.SIZE);
        }
        cli.run("flash", SharedImage.path(), stick, "--config", "box.toml", "--yes")
                .succeeded();
        var nvme = Disks.used(work.resolve("nvme"), 4096);
        vm = SharedImage.boot(spec -> spec.withDrives(
                        new VmSpec.Drive(stick, VmSpec.Bus.USB, "STICK", 512),
                        new VmSpec.Drive(nvme, VmSpec.Bus.NVME, "SN1234", 4096))
                .withBoxsOwnKey(KEY)
                .withFaultsAllowed()
                .withDevices(Map.of(), List.of("-rtc", "base=2001-01-01")));
        owner = new Operator(cli, vm);
        vm.awaitHealthy();
    }

    @AfterEach
    void stop() throws IOException {
        web.close();
        vm.close();
    }

    /** With the key from box.toml alone, and with connections that ssh would share. */
    private Cli.Result withOwnKey(Object... arguments) throws IOException {
        var config = Shared.write(
                work.resolve("ssh_config"),
                Files.readString(vm.ssh().config())
                                .replaceFirst("IdentityFile .*", "IdentityFile " + work.resolve("id"))
                        + "ControlMaster auto\nControlPath " + work.resolve("shared") + "\n");
        return owner.cli()
                .run(Stream.concat(Stream.of("box", "-F", config, "vm"), Stream.of(arguments))
                        .toArray());
    }

    private void restart() throws IOException {
        vm.ssh().attempt("systemctl reboot");
        vm.awaitRestart();
    }

    private List<String> models() throws IOException {
        return Json.MAPPER
                .readTree(owner.box("model", "list", "--json").succeeded().out())
                .get("vm")
                .valueStream()
                .map(model ->
                        model.get("name").asString() + " " + model.get("state").asString())
                .toList();
    }

    @Test
    @Timeout(value = 40, unit = TimeUnit.MINUTES)
    void fromAStickToItsOwnersModelsAndSettings() throws IOException {
        theStickServesItsModelWithItsSettings();
        theSecretsHaveLeftTheEspAndAreNotOnTheScreenOrInTheJournal();
        onlySshTheProxyAndMdnsListen();
        itInstallsToNvmeAndBootsThatWithTheStickStillIn();
        modelsComeFromAFileAndTheHub();
        aRotatedKeyReplacesTheOld();
        settingsChangeWithNoRestart();
        withJavaBrokenALockOutIsUndoneAndTheSetupFolderLetsAKeyIn();
    }

    @Test
    @LongTest
    void aBoxSurvivesFaultsAndIsTunedFilledUpAndInstalledAgain() throws IOException {
        aKilledGatewayLeavesTheEngineRunningAndBothComeBack();
        itInstallsToNvmeAndBootsThatWithTheStickStillIn();
        modelsComeFromAFileAndTheHub();
        twoModelsTakeTurnsInTheMemoryAndAFrozenEngineIsRestarted();
        aModelThatCannotWorkLeavesTheOldOneServing();
        oneHostThatIsDownDoesNotStopTheOthers();
        tuningLoadsTheModelInItsOwnUnitAndLeavesTheBoxServing();
        aFullDiskWithADamagedSuperblockStillBootsAndSaysSo();
        installingAgainFromTheStickKeepsTheData();
    }

    private void theStickServesItsModelWithItsSettings() throws IOException {
        assertThat(vm.api().ask("w")).isEqualTo("xyZ");
        assertThat(vm.shell(
                                "systemctl is-system-running --wait; uname -n; date +%Z; ip -o -4 address show scope global | grep -c 'valid_lft forever'")
                        .lines())
                .containsExactly("running", "lab", "JST", "1");
        assertThat(Instant.ofEpochSecond(Long.parseLong(vm.shell("date +%s"))))
                .isAfterOrEqualTo(Shared.PROJECT.lock().date());
        assertThat(
                        vm.shell(
                                "systemctl is-active iwd || exit; until iwctl known-networks list | grep Home; do sleep 1; [ $SECONDS -lt 30 ] || exit; done; nft list chain inet onebit nearby_only; resolvectl mdns; cat /sys/class/watchdog/*/identity"))
                .contains("Home", "203.0.113.0/24", "Global: yes", "iTCO_wdt");
        assertThat(vm.shell("systemctl show -P WatchdogDevice")).startsWith("/dev/watchdog");
        assertThat(withOwnKey("status").succeeded().out())
                .contains("lab", "10.0.2.15", "first", "serving from the CPU")
                .doesNotContain("Problem");
        assertThat(owner.box("key").succeeded().out()).isEqualTo(KEY + "\n");
        assertThat(owner.box("logs", "-u", "1bit-serve").succeeded().out()).contains("Serving first on the cpu");
    }

    private void theSecretsHaveLeftTheEspAndAreNotOnTheScreenOrInTheJournal() throws IOException {
        var esp = Shared.withRegion(stick, disk -> new String(disk.readBytes(Layout.ESP_OFFSET, 64 << 20), ISO_8859_1));
        assertThat(esp.contains(KEY) || esp.contains("wifi\\spassword")).isFalse();
        assertThat(Disks.esp(stick).below("/setup")).containsOnlyKeys("/setup/README.txt");
        Operator.until("the screen", () -> vm.shell("cat /dev/vcs1").contains("Health"));
        assertThat(vm.shell("cat /dev/vcs1"))
                .contains("lab.local:8000", "10.0.2.15", "first", "GPU", "NPU")
                .doesNotContain(KEY);
        assertThat(vm.shell("journalctl")).doesNotContain(KEY, "spassword");
    }

    private void onlySshTheProxyAndMdnsListen() throws IOException {
        var ports = vm.shell(
                        "ss -H -n -l -t -u | awk '$5 !~ /^(127\\.|\\[::1\\])/ { sub(\".*:\", \"\", $5); print $1, $5 }' | sort -u")
                .lines();
        assertThat(ports).containsExactly("tcp 22", "tcp 8000", "udp 5353");
    }

    private void aKilledGatewayLeavesTheEngineRunningAndBothComeBack() throws IOException {
        vm.shell("""
                engine=1bit-serve@$(basename $(readlink /var/lib/1bit/model)); pid=$(systemctl show -P MainPID $engine)
                for unit in 1bit-serve $engine; do
                    [ $(systemctl show -P MainPID $engine) = $pid ] || exit 1
                    systemctl kill --signal=KILL --kill-whom=main $unit
                    until [ $(systemctl show -P NRestarts $unit) = 1 ]; do sleep 0.2; done
                done""");
        vm.awaitHealthy();
        assertThat(vm.api().ask("w")).isEqualTo("xyZ");
    }

    /** Returns an admin's key, whose requests have been counted and have left nothing else behind. */
    private String useANamedKey() throws IOException {
        var adminKey =
                owner.box("key", "add", "ann", "--admin").succeeded().out().strip();
        assertThat(new Api(vm.api().address(), adminKey).ask("zebracrossing w")).isEqualTo("xyZ");
        // The engine quotes the first in its log. The last is an engine's user at the box's own API.
        assertThat(vm.shell("""
                        ask() { curl -s -H 'X-Api-Key: %s' "$@"; }
                        ask 127.0.0.1:8002/v1/chat/completions --json '{"messages":[{"content":"zebracrossing"}]}'
                        ask 127.0.0.1:8002/box/v1/usage; ask 127.0.0.1:8002/metrics
                        setpriv --reuid=onebit curl -s --connect-timeout 1 -w 'engine %%{http_code}' 127.0.0.1:8002/health || true""".formatted(adminKey)))
                .contains("Missing 'role'", "\"key\":\"ann\"", "onebit_model_loaded{model=\"first\"} 1", "engine 000");
        assertThat(owner.box("usage", "--by", "key").succeeded().out()).containsPattern("ann +2 +1 +[1-9]");
        assertThat(vm.shell("journalctl --sync; journalctl; grep -r -s zebracrossing /var/lib/1bit-* /run/1bit*; true"))
                .contains("left out")
                .doesNotContain("zebracrossing", adminKey);
        return adminKey;
    }

    private void itInstallsToNvmeAndBootsThatWithTheStickStillIn() throws IOException {
        assertThat(owner.box("install").succeeded().out())
                .contains("the running system", "SN1234", "Linux or its data");
        owner.box("install", "/dev/nvme0n1").failed(2, "Linux or its data", "--erase SN1234");
        var identity = vm.shell(IDENTITY);
        var adminKey = useANamedKey();
        owner.box("install", "/dev/nvme0n1", "--erase", "SN1234").succeeded();

        restart();
        var untouched = FileStamp.of(stick);
        vm.awaitHealthy();
        assertThat(vm.shell("lsblk -n -r -o NAME,MOUNTPOINTS | awk 'NF > 1 { print $1 }'; ls /sys/block/dm-0/slaves"))
                .contains("nvme0n1p6", "nvme0n1p3")
                .doesNotContain("sda");
        assertThat(vm.shell(IDENTITY)).isEqualTo(identity);
        assertThat(vm.api().ask("w")).isEqualTo("xyZ");
        assertThat(vm.api().status("/v1/models", Optional.of("Bearer " + adminKey)))
                .isEqualTo(200);
        owner.box("key", "revoke", "ann").succeeded();
        assertThat(vm.api().status("/v1/models", Optional.of("Bearer " + adminKey)))
                .isEqualTo(401);
        assertThat(vm.shell(
                        "sfdisk --verify /dev/nvme0n1 2>&1; dd if=/dev/nvme0n1 bs=4096 skip=%d status=none | tr -cd a-z_"
                                .formatted(Disks.SIZE / 4096 - 5)))
                .contains("No errors detected", "verity_")
                .doesNotContain("corrupt", "mismatch", "not on the end");
        assertThat(FileStamp.of(stick)).isEqualTo(untouched);
        assertThat(Disks.esp(stick).find("/1bit/machine-id")).isEmpty();
    }

    private void modelsComeFromAFileAndTheHub() throws IOException {
        owner.tunnel(web.address().getPort(), web);
        var own = Files.write(work.resolve("My Own.gguf"), TestModels.shouting('y'));
        // An upload that was cut off. The two models start alike, and the second name shows that the file was kept.
        vm.shell("""
                mkdir /var/lib/1bit/downloads/My_Own; cd /var/lib/1bit/downloads/My_Own
                echo %s %d My_Own.gguf - >files; head -c 100 ../../models/first/first.gguf >My_Own.gguf
                ln My_Own.gguf /var/tmp/resumed""".formatted(Sha256.of(own), Files.size(own)));
        owner.box("model", "add", own, "--context", "512").succeeded();
        assertThat(vm.shell("stat -c %s /var/tmp/resumed")).isEqualTo("" + Files.size(own));
        assertThat(vm.api().ask("w")).isEqualTo("xYz");

        TestModels.split(TestModels.shouting('w'), work.resolve("repository"), "hub-Q8_0");
        TestModels.publishOnHub(work.resolve("web"), "owner/repo", work.resolve("repository"));
        // The first four requests are the operator's, for the listing and the two headers.
        web.cuts.addAll(List.of(100_000, 100_000, 100_000, 100_000, 1_000_000));
        owner.box("model", "add", "hf:owner/repo:Q8_0").succeeded();
        assertThat(web.requests).anyMatch(request -> request.endsWith("00001-of-00002.gguf bytes=1000000-"));
        assertThat(vm.api().ask("v")).isEqualTo("Wxyz");
        assertThat(web.authorizations).hasSameSizeAs(web.requests).containsOnly("Bearer hf_the_token");
        assertThat(vm.shell("grep -r -l hf_the_token /var /run 2>/dev/null; journalctl | grep hf_the_token; true"))
                .isEmpty();
        assertThat(vm.shell("journalctl -u 1bit-download _UID=$(id -u onebit-fetch)"))
                .contains("from byte 1000000");

        owner.box("model", "use", "My_Own", "--context", "1024", "--", "--threads", "1")
                .succeeded();
        assertThat(vm.shell("xargs -0 </proc/$(systemctl show -P MainPID 1bit-serve@My_Own.service)/cmdline"))
                .contains("--parallel 4 --ctx-size 4096 --threads 1");
    }

    /** Ten loads of the engine. */
    private void tuningLoadsTheModelInItsOwnUnitAndLeavesTheBoxServing() throws IOException {
        var answer = vm.api().ask("w");
        assertThat(owner.box("model", "tune", "first", "--prompt", "512")
                        .succeeded()
                        .out())
                .containsPattern("256 +\\d+ +\\d+ to \\d+")
                .doesNotContain("failed", "answers");
        assertThat(vm.api().ask("w")).isEqualTo(answer);
    }

    private void twoModelsTakeTurnsInTheMemoryAndAFrozenEngineIsRestarted() throws IOException {
        // The default is pinned, and beside it there is room for only one of the other two.
        long share = owner.status().get("model-memory-limit").asLong() * 55 / 100;
        owner.box("model", "pin", "My_Own").succeeded();
        owner.box("model", "unload", "first").succeeded();
        owner.box("model", "unload", "hub-Q8_0").succeeded();
        owner.box("model", "set", "first", "--memory", share).succeeded();
        owner.box("model", "set", "hub-Q8_0", "--memory", share).succeeded();
        var lines = vm.shell("""
                ask() {
                    curl -s -m 200 -o /tmp/answer -w '%%{http_code} ' -H 'X-Api-Key: %s' 127.0.0.1:8002/v1/chat/completions \\
                        --json '{"model":"'$1'","messages":[{"role":"user","content":"w"}],"temperature":0}'
                    echo $(grep -o '"model":"[^"]*"' /tmp/answer) $(LC_ALL=C ls /run/1bit-engines)
                }
                ask hub-Q8_0; ask claude-opus
                exec 9</run/lock/1bit-gpu.lock; flock 9; ask hub-Q8_0; exec 9<&-
                systemctl kill --signal=STOP 1bit-serve@first; ask first >/dev/null; ask first""".formatted(KEY));
        assertThat(lines.lines())
                .as(() -> Uncheck.get(() -> vm.shell("journalctl -n 60")))
                .containsExactly(
                        "200 \"model\":\"hub-Q8_0\" My_Own hub-Q8_0",
                        "200 \"model\":\"first\" My_Own first",
                        "503 My_Own first",
                        "200 \"model\":\"first\" My_Own first");
        assertThat(owner.box("status").succeeded().out()).contains("the engine of first was frozen");
        owner.box("model", "unload", "first").succeeded();
        owner.box("model", "unpin", "My_Own").succeeded();
    }

    private void aModelThatCannotWorkLeavesTheOldOneServing() throws IOException {
        // Its header promises a layer that it lacks, which only the engine notices.
        Files.write(work.resolve("cut.gguf"), TestModels.withNumber(ProbeModel.gguf(), "llama.block_count", 3));
        owner.box("model", "add", "cut.gguf").failed(1, "cut did not load, and the earlier model serves again");
        assertThat(vm.api().ask("w")).isEqualTo("xYz");
        owner.box("model", "remove", "cut").succeeded();
        assertThat(models()).containsExactly("My_Own in use", "first stored", "hub-Q8_0 stored");
        assertThat(vm.shell("systemctl --failed --no-legend")).isEmpty();
    }

    private void oneHostThatIsDownDoesNotStopTheOthers() throws IOException {
        var config = Shared.write(
                work.resolve("two_hosts"),
                Files.readString(vm.ssh().config()) + "Host off\nHostName 127.0.0.1\nPort 1\n");
        assertThat(owner.cli()
                        .run("box", "-F", config, "off", "vm", "key")
                        .failed(75, "off: cannot reach")
                        .out())
                .isEqualTo("vm: " + KEY + "\n");
    }

    private void aFullDiskWithADamagedSuperblockStillBootsAndSaysSo() throws IOException {
        owner.box("model", "pin", "first").succeeded();
        vm.shell(
                "cd /var/lib/1bit/models/hub-Q8_0; fallocate -l $(($(df -B 1 --output=avail . | tail -n 1) - 1000000)) filler; cat /dev/zero >>filler; head -c 9999 /dev/zero >/var/last; sync");
        owner.box("model", "add", "first.gguf", "--name", "more").failed(2, "the box has", "free");
        vm.powerOff();
        var data = DiskImage.readTable(work.resolve("nvme")).partitions().getLast();
        Shared.withRegion(work.resolve("nvme"), disk -> {
            disk.write(data.offset(), new byte[4096]);
            return disk;
        });
        vm.powerOn();
        vm.awaitHealthy();
        assertThat(vm.api().ask("w")).isEqualTo("xYz");
        Operator.until(
                "the pinned model", () -> vm.shell("ls /run/1bit-engines").contains("first"));
        assertThat(owner.box("status").succeeded().out()).contains("the data partition is full");
        owner.box("model", "unpin", "first").succeeded();
        owner.box("model", "remove", "hub-Q8_0").succeeded();
        assertThat(owner.box("status").succeeded().out()).doesNotContain("the data partition is full");
    }

    private void installingAgainFromTheStickKeepsTheData() throws IOException {
        var identity = vm.shell(IDENTITY);
        var answer = vm.api().ask("w");
        vm.shell("efibootmgr --bootnext $(efibootmgr | sed -n 's/^Boot\\(....\\).*USB.*/\\1/p')");
        restart();
        vm.awaitHealthy();
        // The stick gave its identity away, so it has a new host key.
        Files.delete(vm.ssh().config().resolveSibling("known_hosts"));
        assertThat(vm.shell(IDENTITY).lines())
                .doesNotContainAnyElementsOf(identity.lines().toList());
        assertThat(owner.box("install").succeeded().out()).contains("1bit OS 0");
        assertThat(owner.box("install", "nvme0n1").succeeded().out()).contains("kept its own settings");
        restart();
        vm.awaitHealthy();
        Files.delete(vm.ssh().config().resolveSibling("known_hosts"));
        assertThat(vm.shell(IDENTITY)).isEqualTo(identity);
        assertThat(vm.api().ask("w")).isEqualTo(answer);
    }

    private void aRotatedKeyReplacesTheOld() throws IOException {
        var key = owner.box("key", "--rotate").succeeded().out().strip();
        vm.awaitHealthy();
        assertThat(new Api(vm.api().address(), key).ask("w")).isEqualTo("xYz");
        assertThat(vm.api().status("/v1/models", Optional.of("Bearer " + KEY))).isEqualTo(401);
    }

    private void settingsChangeWithNoRestart() throws IOException {
        var tls = Certificates.selfSigned("den.local");
        Shared.write(work.resolve("den.pem"), tls.key() + tls.certificate());
        Shared.write(work.resolve("next.toml"), """
                hostname = "den"
                api_key = "the-next-key-5678"
                power_mode = "low-power"
                unset = ["time_zone", "network.address"]
                network.allow = ["198.51.100.0/24"]
                wifi.ssid = "Work"
                tls = { certificate = "den.pem", key = "den.pem" }
                """);
        // QEMU's firmware has no power modes.
        vm.shell("""
                mount -t tmpfs acpi /sys/firmware/acpi; cd /sys/firmware/acpi
                echo balanced >platform_profile; echo low-power balanced >platform_profile_choices""");
        assertThat(withOwnKey("config", "next.toml").succeeded().out())
                .contains("lab -> den", "Home -> Work", "confirmed by a fresh login")
                .doesNotContain("5678");
        assertThat(vm.shell("""
                        uname -n; date +%Z; cat /sys/firmware/acpi/platform_profile /run/1bit/api-key /run/1bit-proxy/listen.conf
                        ip -o -4 address show scope global; nft list table inet onebit
                        until iwctl known-networks list | grep Work; do sleep 1; [ $SECONDS -lt 30 ] || exit; done
                        iwctl known-networks list"""))
                .contains("den\nUTC\nlow-power\nthe-next-key-5678\n", " ssl", "dynamic", "10.0.2.0/24")
                .containsOnlyOnce("198.51.100.0/24")
                .doesNotContain("203.0.113.0/24", "Home");

        var exported = owner.box("config", "--export", "--secrets").succeeded().out();
        assertThat(exported).contains(Sha256.of(work.resolve("first.gguf")).hex(), "the wifi password");
        assertThat(owner.box("config", Shared.write(work.resolve("exported.toml"), exported))
                        .succeeded()
                        .out())
                .isEqualTo("Nothing to change.\n");
    }

    private void withJavaBrokenALockOutIsUndoneAndTheSetupFolderLetsAKeyIn() throws IOException {
        var own = SshKey.parse(Files.readString(work.resolve("id.pub")));
        withOwnKey("ssh-key", "remove", own.fingerprint()).failed(1, "undoes it within 5 minutes", "--confirm");
        assertThat(
                        vm.shell(
                                "cat /var/lib/1bit/settings/ssh-keys; systemctl show -P TimersMonotonic 1bit-settings-reset.timer"))
                .contains(own.line(), "OnActiveUSec=%dmin".formatted(SettingsRequest.DEADLINE.toMinutes()));
        vm.shell("""
                set -e; mount --bind /usr/bin/false /usr/lib/1bit-os/java/bin/java; systemctl stop 1bit-agent.service
                printf '[Timer]\\nOnActiveSec=1\\n' | systemctl edit --runtime --stdin 1bit-settings-reset.timer
                while [ -e /run/1bit/unconfirmed ]; do sleep 0.2; [ $SECONDS -lt 60 ]; done""");
        withOwnKey("logs", "-n", "1").succeeded();

        // What a boot does. It also completes a change that a power cut has interrupted, here one that removes the key.
        vm.shell("""
                set -e; cd /var/lib/1bit; mkdir settings-next; : >settings-next/ssh-keys; echo nook >settings-next/hostname
                iconv -t UTF-16 settings/ssh-keys >/efi/setup/SSH-Key.txt.txt; : >/run/1bit/setup-waiting
                /usr/libexec/1bit-os/start-settings; [ ! -e settings/ssh-keys ]; [ $(uname -n) = nook ]""");
        withOwnKey("logs", "-n", "1").succeeded();
    }
}
