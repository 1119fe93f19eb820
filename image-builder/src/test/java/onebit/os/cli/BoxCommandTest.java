package onebit.os.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.PublicKey;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import onebit.os.api.BoxStatus;
import onebit.os.api.Hardware;
import onebit.os.api.KeyRequest;
import onebit.os.api.Message;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelRequest;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.ServingStatus;
import onebit.os.api.SettingsRequest;
import onebit.os.api.UpdateRequest;
import onebit.os.api.UpdateStatus;
import onebit.os.api.Wire;
import onebit.os.crypto.Checksums;
import onebit.os.gguf.ProbeModel;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelKind;
import onebit.os.model.ModelSetup;
import onebit.os.settings.SettingDifference;
import onebit.os.testing.Cli;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.Uncheck;
import org.apache.commons.lang3.StringUtils;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.config.keys.writer.openssh.OpenSSHKeyPairResourceWriter;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.command.AbstractCommandSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The host's real ssh, against an SSH server on loopback whose commands each test scripts. */
@Tag("slow")
class BoxCommandTest {
    @TempDir
    Path work;

    private final SshServer server = SshServer.setUpDefaultServer();
    private final List<String> commands = new CopyOnWriteArrayList<>();
    private final List<Object> sessions = new CopyOnWriteArrayList<>();
    private volatile IOFunction<AbstractCommandSupport, Integer> remote =
            command -> reply(command, Wire.result(new Message("Restarting.")));

    @BeforeEach
    void start() throws Exception {
        var user = KeyUtils.generateKeyPair(KeyPairProvider.SSH_ED25519, 256);
        try (var key = Files.newOutputStream(work.resolve("id"))) {
            OpenSSHKeyPairResourceWriter.INSTANCE.writePrivateKey(user, "", null, key);
        }
        Files.setPosixFilePermissions(work.resolve("id"), PosixFilePermissions.fromString("rw-------"));
        newHostKey();
        server.setHost("127.0.0.1");
        server.setPublickeyAuthenticator(
                (name, offered, _) -> name.equals("root") && KeyUtils.compareKeys(offered, user.getPublic()));
        server.setCommandFactory((_, line) -> new AbstractCommandSupport(line, null) {
            @Override
            public void run() {
                commands.add(line);
                onExit(Uncheck.apply(remote, this));
            }
        });
        server.start();
    }

    @AfterEach
    void stop() throws IOException {
        server.stop(true);
    }

    private void newHostKey() throws Exception {
        server.setKeyPairProvider(KeyPairProvider.wrap(KeyUtils.generateKeyPair(KeyPairProvider.SSH_ED25519, 256)));
    }

    private static int reply(AbstractCommandSupport command, Reply... replies) throws IOException {
        assertThat(Wire.readLine(new BufferedInputStream(command.getInputStream())))
                .isPresent();
        for (var reply : replies) {
            Wire.writeLine(command.getOutputStream(), reply);
        }
        return 0;
    }

    private Cli.Result box(String settings, String... arguments) throws IOException {
        var config = Files.writeString(work.resolve("config"), """
                %s
                HostName 127.0.0.1
                Port %d
                IdentityFile %s/id
                IdentityAgent none
                UserKnownHostsFile %3$s/known_hosts
                StrictHostKeyChecking accept-new
                BatchMode yes
                """.formatted(settings, server.getPort(), work));
        return new Cli(work)
                .run(Stream.concat(Stream.of("box", "-F", config), Stream.of(arguments))
                        .toArray());
    }

    @Test
    void settingsForALoginDoNotGetInTheWay() throws IOException {
        var settings = """
                User someone
                RemoteCommand tmux attach
                RequestTTY force
                ExitOnForwardFailure yes
                LocalForward %d 127.0.0.1:1
                PermitLocalCommand yes
                LocalCommand echo welcome
                """.formatted(server.getPort());
        assertThat(box(settings, "lab", "reboot").succeeded().out()).isEqualTo("Restarting.\n");
        assertThat(commands).containsExactly(Wire.REMOTE_COMMAND);
    }

    @Test
    void anUnknownHostKeyAndAChangedOneGetTheirOwnAdvice() throws Exception {
        assertThat(box("StrictHostKeyChecking ask", "lab", "reboot")
                        .failed(1, "accept it once")
                        .err())
                .doesNotContain("ssh-keygen -R");
        box("", "lab", "reboot").succeeded();
        newHostKey();
        box("", "lab", "reboot").failed(1, "ssh-keygen -R '[127.0.0.1]:%d'".formatted(server.getPort()));
    }

    @Test
    void aBoxFromBeforeTheAgentAndABrokenAgentAreToldApart() throws IOException {
        remote = _ -> 127;
        box("", "lab", "reboot").failed(1, "has no agent yet", "1bit-os box lab update");
        remote = _ -> 1;
        box("", "lab", "reboot").failed(75, "does not answer", "logs -u 1bit-agent");
    }

    @Test
    void aRollbackGoesPastABrokenAgentButNotPastItsRefusal() throws IOException {
        remote = command -> command.getCommand().equals(Wire.REMOTE_COMMAND) ? 1 : 0;
        box("", "lab", "rollback").succeeded();
        assertThat(commands).hasSize(3).element(1).isEqualTo("/usr/libexec/1bit-os/rollback");
        assertThat(commands.getLast()).endsWith("systemctl reboot");

        commands.clear();
        remote = command -> reply(command, new Reply.Problem(Reply.Kind.BAD_INPUT, "no version has worked", "update"));
        box("", "lab", "rollback").failed(2, "no version has worked");
        assertThat(commands).containsExactly(Wire.REMOTE_COMMAND);
    }

    @Test
    void aJobIsFollowedThroughALostConnectionAndGivesItsExitStatus() throws IOException {
        remote = command -> commands.size() == 1
                ? reply(command, new Reply.Started(3), new Reply.Step("Half way"))
                : reply(command, new Reply.Problem(Reply.Kind.BAD_INPUT, "it is too large", "choose another"));
        box("", "lab", "reboot").failed(2, "lab: Half way", "it is too large");
        assertThat(commands).hasSize(2);
    }

    @Test
    void theLogsOfTheServeUnitIncludeTheEnginesAndAUnitsNameStaysText() throws IOException {
        remote = _ -> 0;
        box("", "lab", "logs", "-u", "1bit-serve").succeeded();
        box("", "lab", "logs", "-u", "x; reboot", "-b", "-1").succeeded();
        assertThat(commands.getFirst()).contains("'--unit=1bit-serve' '--unit=1bit-serve@*.service'");
        assertThat(commands.getLast()).endsWith("'--unit=x; reboot' '--boot=-1'");
    }

    /** A box that plans and applies a change of its allowed sources, and then has this host key. */
    private void planningWith(PublicKey hostKey) {
        var login = new SettingsRequest.Login(Optional.empty(), false, "lab", PublicKeyEntry.toString(hostKey));
        var plan = new SettingsRequest.Plan(
                "abc", List.of(new SettingDifference("network.allow", "::/0", "")), Optional.of(login));
        remote = command -> {
            sessions.add(command.getServerSession());
            if (command.getCommand().equals(Wire.REMOTE_COMMAND)) {
                reply(command, Wire.result(plan));
                reply(command, Wire.result(new Message("In force.")));
            }
            return 0;
        };
    }

    @Test
    void aChangeIsConfirmedOverAConnectionOfItsOwnAndOnlyWithTheSameHostKey() throws Exception {
        var lax =
                "ControlMaster auto\nControlPath %s/shared\nControlPersist 2\nStrictHostKeyChecking no".formatted(work);
        planningWith(
                server.getKeyPairProvider().loadKeys(null).iterator().next().getPublic());
        assertThat(box(lax, "lab", "config", "--unset", "network.allow")
                        .succeeded()
                        .out())
                .containsSubsequence("-  network.allow  ::/0", "confirmed by a fresh login");
        assertThat(commands).containsExactly(Wire.REMOTE_COMMAND, "/usr/libexec/1bit-os/box confirm-settings abc");
        assertThat(sessions).doesNotHaveDuplicates();

        commands.clear();
        planningWith(KeyUtils.generateKeyPair(KeyPairProvider.SSH_ED25519, 256).getPublic());
        box(lax, "lab", "config", "--unset", "network.allow").failed(1, "is not confirmed", "config --confirm");
        assertThat(commands).containsExactly(Wire.REMOTE_COMMAND);
    }

    @Test
    void aPushSendsAWholeFileOnlyWhenTheBoxAsksForItAndOnlyOnce() throws IOException {
        var release = Files.createDirectory(work.resolve("release"));
        for (var ending : List.of("verity", "root", "efi", "root.from-0.zst", "root.from-1.zst")) {
            Files.writeString(release.resolve("os_stock_2." + ending), ending);
        }
        box("", "lab", "update", "release").failed(2, "is not a signed release");
        box("", "lab", "update", "--cancel", "--reboot").failed(2, "--cancel takes no");
        assertThat(commands).isEmpty();
        Files.writeString(release.resolve(Checksums.NAME), Checksums.of(release).text());
        Files.writeString(release.resolve(Checksums.SIGNATURE), "for the box to check");
        var status = new UpdateStatus(
                UpdateStatus.Source.PUSH,
                "",
                Optional.empty(),
                "1",
                "",
                Optional.empty(),
                false,
                List.of(),
                Optional.empty(),
                List.of(),
                Optional.empty(),
                Optional.empty());
        var needsRoot = new UpdateRequest.Result(
                UpdateRequest.State.NEEDS_FILES, "2", "the root does not match", List.of("os_stock_2.root"));
        var received = new CopyOnWriteArrayList<String>();
        remote = command -> {
            var in = new BufferedInputStream(command.getInputStream());
            for (var line = Wire.readLine(in); line.isPresent(); line = Wire.readLine(in)) {
                var request = Wire.decode(Wire.parse(line.get()));
                Object result = request instanceof UpdateRequest.Status ? status : needsRoot;
                if (request instanceof UpdateRequest.Put put) {
                    Wire.writeLine(command.getOutputStream(), new Reply.Ready());
                    in.skipNBytes(put.length());
                    received.add(put.name());
                    result = new Message("");
                }
                Wire.writeLine(command.getOutputStream(), Wire.result(result));
            }
            return 0;
        };

        box("", "lab", "update", "release").failed(1, "the root does not match", "fetch the release again");

        assertThat(received)
                .containsExactly(Checksums.NAME, Checksums.SIGNATURE, "os_stock_2.root.from-1.zst", "os_stock_2.root");
        assertThat(commands).containsExactly(Wire.REMOTE_COMMAND);
    }

    @Test
    void aNewAddressIsConfirmedThereThoughTheOldConnectionIsLost() throws Exception {
        var hostKey = server.getKeyPairProvider().loadKeys(null).iterator().next();
        var login = new SettingsRequest.Login(
                Optional.of("192.0.2.7"), false, "lab", PublicKeyEntry.toString(hostKey.getPublic()));
        var plan = new SettingsRequest.Plan("abc", List.of(), Optional.of(login));
        remote = command -> commands.size() == 1 ? reply(command, Wire.result(plan)) + reply(command) + 255 : 0;
        // It notes where ssh wants to go, and always goes to the test's server.
        var proxied = """
                HostName lab.invalid
                Port 22
                ProxyCommand bash -c 'echo %%h >>%s/hosts; exec 3<>/dev/tcp/127.0.0.1/%d 4<&0; cat <&4 >&3 2>&- & exec cat <&3'
                """.formatted(work, server.getPort());
        Files.writeString(work.resolve("box.toml"), "network.address = '192.0.2.7/24'");
        assertThat(box(proxied, "lab", "config", "box.toml").succeeded().out()).contains("now at 192.0.2.7");
        assertThat(Files.readAllLines(work.resolve("hosts"))).containsExactly("lab.invalid", "192.0.2.7");
        box("", "lab", "den", "config", "box.toml").failed(2, "the same hostname or address");
    }

    @Test
    void aDryRunShowsWhatHappensToModelsAndNeedsNoSourceForOneThatTheBoxHas() throws IOException {
        var file = new ModelFile("old.gguf", 1, Optional.of("a".repeat(64)), Optional.empty());
        var old = new ModelRequest.Stored(
                "old",
                1,
                ModelRequest.Stored.STORED,
                List.of("--ctx-size", "64", "-t", "1"),
                Optional.empty(),
                List.of(file),
                Optional.empty());
        remote = command -> reply(command, Wire.result(new SettingsRequest.Plan("abc", List.of(), Optional.empty())))
                + reply(command, Wire.result(List.of(old)));
        Files.write(work.resolve("new.gguf"), ProbeModel.gguf());
        Files.writeString(work.resolve("box.toml"), """
                models = [{ name = "old", source = "gone.gguf", sha256 = "%s", context = 128 }, "new.gguf"]
                """.formatted("A".repeat(64)));
        assertThat(box("", "lab", "config", "box.toml", "--dry-run").succeeded().out())
                .containsSubsequence("old -> served, context 128 -t 1", "+  models  new (", "Nothing was changed.");
    }

    @Test
    void theListShowsHowEachModelIsServedAndConfigChangesOnlyWhatDiffers() throws IOException {
        var setup = new ModelSetup(ModelKind.CHAT, true, false, 4096, 3L << 30);
        var serving = new ModelRequest.Serving(
                "loaded", true, true, List.of("gpt-4o"), Optional.of(setup), EngineOptions.DEFAULT);
        var files = List.of(new ModelFile("a.gguf", 1, Optional.empty(), Optional.empty()));
        var list = Wire.result(List.of(
                new ModelRequest.Stored("a", 1, "in use", List.of(), Optional.empty(), files, Optional.of(serving))));
        remote = command -> reply(command, list);
        assertThat(box("", "lab", "model", "list").succeeded().out().replaceAll(" +", " "))
                .contains("a 1 B in use, loaded, pinned chat, pictures 4096 3.0 GiB gpt-4o");

        remote = command -> reply(command, Wire.result(new SettingsRequest.Plan("abc", List.of(), Optional.empty())))
                + reply(command, list);
        Files.writeString(work.resolve("box.toml"), """
                models = [{ name = "a", source = "a.gguf", pinned = false, aliases = ["gpt-4o", "claude-*"] }]
                """);
        assertThat(box("", "lab", "config", "box.toml", "--dry-run").succeeded().out())
                .containsSubsequence("a -> unpinned", "a -> alias claude-*")
                .doesNotContain("gpt-4o", "served");
    }

    @Test
    void aBadChangeOfAModelNeverReachesTheBox() throws IOException {
        box("", "lab", "model", "set", "a").failed(2, "nothing to set");
        box("", "lab", "model", "set", "a", "--context", "4k").failed(2, "'4k' is not a context size");
        box("", "lab", "model", "set", "a", "--memory", "24").failed(2, "with its unit");
        box("", "lab", "model", "alias", "fast").failed(2, "either a model or --remove");
        box("", "lab", "model", "alias", "a b", "a").failed(2, "invalid as an alias");
        assertThat(commands).isEmpty();
    }

    private static UpdateStatus updates(String running, String boot, List<UpdateStatus.Refused> refused) {
        return new UpdateStatus(
                UpdateStatus.Source.CHANNEL,
                "stable",
                Optional.empty(),
                running,
                boot,
                Optional.empty(),
                false,
                refused,
                Optional.empty(),
                List.of(),
                Optional.empty(),
                Optional.empty());
    }

    /** Each host's commands come with its name in their environment. */
    private static final String THREE_HOSTS = Stream.of("a", "b", "c")
            .map(host -> "Host %1$s\nSetEnv BOX=%1$s\n".formatted(host))
            .collect(joining("", "", "Host *"));

    private void answering(BiFunction<String, Request<?>, Object> agent) {
        remote = command -> {
            var in = new BufferedInputStream(command.getInputStream());
            for (var line = Wire.readLine(in); line.isPresent(); line = Wire.readLine(in)) {
                Wire.writeLine(
                        command.getOutputStream(),
                        Wire.result(agent.apply(
                                command.getEnvironment().getEnv().get("BOX"), Wire.decode(Wire.parse(line.get())))));
            }
            return 0;
        };
    }

    @Test
    void aRollingUpdateWaitsForEachVerdictAndStopsAtARollbackAlsoTheSecondTime() throws IOException {
        var restarted = new CopyOnWriteArrayList<String>();
        var asked = new CopyOnWriteArrayList<String>();
        answering((host, request) -> {
            asked.add(host);
            if (request instanceof UpdateRequest.Status) {
                return !restarted.contains(host)
                        ? updates("1", "first", List.of())
                        : host.equals("a")
                                ? updates("2", "second", List.of())
                                : updates(
                                        "1",
                                        "second",
                                        List.of(new UpdateStatus.Refused("2", "the model does not load")));
            }
            var state = restarted.contains(host) ? UpdateRequest.State.UNCHANGED : UpdateRequest.State.WAITING;
            if (request instanceof UpdateRequest.Restart) {
                restarted.add(host);
            }
            return new UpdateRequest.Result(state, "2", "Nothing to do.");
        });
        for (var ofTheFirst : List.of("a: Version 2 has passed its trial.\n", "a: Nothing to do.\n")) {
            asked.clear();
            var result = box(THREE_HOSTS, "a", "b", "c", "update", "--rolling")
                    .failed(1, "b: version 2 was rolled back: the model does not load", "Stopped before c");
            assertThat(result.out()).isEqualTo(ofTheFirst);
            assertThat(asked).isSorted().doesNotContain("c");
        }
    }

    private static BoxStatus status(String host) {
        return new BoxStatus(
                new BoxStatus.Identity(host, List.of(), "1bit-os", "2027.01", "stock", "boot"),
                new Hardware(
                        0,
                        Optional.empty(),
                        false,
                        Optional.empty(),
                        Hardware.Npu.NONE,
                        new Hardware.Disk("", 9L << 30, 3L << 30)),
                Optional.empty(),
                Optional.of(new ServingStatus("coder", 200, "running", "https", List.of())),
                Optional.empty(),
                Optional.empty(),
                Optional.of(updates("2027.01", "boot", List.of())),
                List.of(),
                host.equals("a") ? List.of() : List.of("two\nlines\033[2J", "another"));
    }

    @Test
    void thePagesLinkHasTheForwardedPortAndABadPortIsNamed() throws IOException {
        answering((_, request) -> request instanceof KeyRequest.MakeCode ? new Message("CODE") : status("a"));
        assertThat(box("", "lab", "open").succeeded().out()).isEqualTo("https://127.0.0.1:8000/#code=CODE\n");
        assertThat(box("SetEnv A=1 ONEBIT_OS_API_PORT=65535", "lab", "open")
                        .succeeded()
                        .out())
                .isEqualTo("https://127.0.0.1:65535/#code=CODE\n");
        for (var port : List.of("65536", "0", "8O00")) {
            box("SetEnv ONEBIT_OS_API_PORT=" + port, "lab", "open")
                    .failed(2, "ONEBIT_OS_API_PORT to '" + port + "'", "from 1 to 65535");
        }
    }

    @Test
    void severalBoxesGetALineEachAlsoOneThatIsDown() throws IOException {
        answering((host, _) -> status(host));
        var hosts = "Host off\nPort 1\n" + THREE_HOSTS;
        assertThat(box(hosts, "a", "off", "b", "status")
                        .failed(75, "off: cannot reach")
                        .out()
                        .lines()
                        .map(StringUtils::normalizeSpace))
                .containsExactly(
                        "box version health model memory disk free updates problems",
                        "a 2027.01 ok coder 3.0 GiB stable",
                        "off no answer",
                        "b 2027.01 ok coder 3.0 GiB stable two lines?[2J (and 1 more)");
        assertThat(box(hosts, "a", "b", "status", "--full").succeeded().out()).containsPattern("b: +Problem +another");
    }

    @Test
    void slipsOnTheCommandLineAreNamed() throws IOException {
        box("", "lab", "reboto").failed(2, "no command 'reboto'", "did you mean reboot?");
        box("", "lab", "modle", "add", "x.gguf", "--no-use").failed(2, "did you mean model?");
        box("", "lab").failed(2, "needs a host and then a command");
        box("", "status").failed(2, "no box is named");
        assertThat(box("", "lab", "--json", "status").err()).contains("box has no option --json");
        assertThat(box("", "lab", "reboot", "--now").status()).isEqualTo(2);
        assertThat(box("", "lab", "reboot", "now").status()).isEqualTo(2);
        assertThat(box("", "status", "--help").succeeded().out()).contains("--json");
        assertThat(commands).isEmpty();
    }
}
