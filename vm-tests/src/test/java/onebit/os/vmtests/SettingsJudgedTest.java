package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.settings.BoxSettings;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingsChange;
import onebit.os.settings.SshKey;
import onebit.os.settings.SshKeyBlob;
import onebit.os.settings.SshKeys;
import onebit.os.testing.Cli;
import org.apache.commons.lang3.StringUtils;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.testcontainers.images.builder.Transferable;

/** The parser takes the SSH keys and the certificates that the image's own sshd and nginx take, and no others. */
class SettingsJudgedTest {
    private static final String SSHD = """
            mkdir -p /run/sshd; ssh-keygen -q -N '' -t ed25519 -f /host
            exec /usr/sbin/sshd -D -f /dev/null -h /host -o AuthorizedKeysFile=/keys/authorized -o PerSourcePenalties=no""";

    private static ImageContainer root;

    @BeforeAll
    static void start() throws IOException {
        root = new ImageContainer().withExposedPorts(22).withCommand("sh", "-c", SSHD);
        root.start();
    }

    @AfterAll
    static void stop() {
        root.close();
    }

    /** The files in a folder of the container, by name. */
    private static Map<String, String> filesIn(String folder) throws IOException {
        var files = new TreeMap<String, String>();
        var listing = root.shell("cd %s; for f in *; do echo $f; cat $f; printf '\\0'; done".formatted(folder));
        for (var entry : StringUtils.split(listing, '\0')) {
            files.put(StringUtils.substringBefore(entry, '\n'), StringUtils.substringAfter(entry, '\n'));
        }
        return files;
    }

    private static void put(String path, String text) {
        root.copyFileToContainer(Transferable.of(text), path);
    }

    @Test
    void sshKeys(@TempDir Path work) throws IOException {
        root.shell("""
                mkdir /keys; cd /keys
                ssh-keygen -q -N '' -t ed25519 -f ed; ssh-keygen -q -N '' -t ed25519 -f ca; ssh-keygen -q -s ca -I me -n root ed.pub
                ssh-keygen -q -N '' -t rsa -b 1024 -f rsa; ssh-keygen -q -N '' -t ecdsa -b 521 -f ec
                ssh-keygen -e -f rsa.pub >rfc4716; ssh-keygen -l -f rsa.pub >fingerprint""");
        var files = filesIn("/keys");
        var ed = files.get("ed.pub").strip();
        var ec = files.get("ec.pub").strip();
        var converted =
                SshKeys.in(files.get("rfc4716").replace("\n", "\r\n"), "").getFirst();
        assertThat(files.get("fingerprint")).contains(converted.fingerprint());
        assertThat(ed).startsWith(SshKeyBlob.publicKeyIn(files.get("ed")));

        var lines = new ArrayList<>(List.of(
                ed,
                ec,
                converted.line(),
                converted.line().replaceFirst("ssh-rsa", "rsa-sha2-512"),
                ed.replace(" ", "\t"),
                ed.replaceFirst("ssh-ed25519", "ssh-rsa"),
                ed.replaceFirst("(AAAA\\S+)\\S{4}", "$1"),
                ec.replace("=", ""),
                ec.substring(0, 120) + (ec.charAt(120) == 'A' ? 'B' : 'A') + ec.substring(121),
                files.get("ed-cert.pub").strip(),
                "cert-authority,principals=\"root\" " + files.get("ca.pub").strip()));
        Stream.of(
                        "restrict,pty",
                        "No-Pty,no-X11-forwarding,",
                        "command=\"true \\\"a  ssh-rsa b\\\"\"",
                        "from=\"*\",environment=\"A=b\",permitopen=\"[::1]:80\",permitlisten=\"80\",tunnel=\"0\"",
                        "expiry-time=\"29990101Z\"",
                        "expiry-time=\"2999-01-01\"",
                        "no-ptty",
                        "no-pty, restrict",
                        "from=*",
                        "command=\"true",
                        "command=\"true\",command=\"true\"",
                        "environment=\"A\"",
                        "permitopen=\"80\"",
                        "principals=\"root\"",
                        "tunnel=\"x\"")
                .forEach(options -> lines.add(options + " " + ed));
        for (var name : List.of("ed", "ed-cert.pub", "ec", "rsa")) {
            Files.setPosixFilePermissions(
                    Files.writeString(work.resolve(name), files.get(name)),
                    PosixFilePermissions.fromString("rw-------"));
        }
        var each = new SoftAssertions();
        for (var line : lines) {
            root.shell("printf '%%s\\n' %s >/keys/authorized".formatted(Text.shellWord(line)));
            each.assertThat(SshKey.ifValid(line).isPresent()).as(line).isEqualTo(logsIn(work));
        }
        each.assertAll();
    }

    /** All but security keys, which only their hardware can make. */
    @Test
    void everyKindOfKeyThatSshdLists() throws IOException {
        var keys = root.shell("""
                for kind in $(/usr/sbin/sshd -T -f /dev/null -h /host | sed -n 's/^pubkeyacceptedalgorithms //Ip' | tr , '\\n' | grep -v -e -cert -e sk- -e rsa-sha2) ssh-rsa; do
                    ssh-keygen -q -N '' -t $kind -f /tmp/$kind; cat /tmp/$kind.pub
                done""");
        assertThat(SshKeys.in(keys, "sshd's kinds"))
                .extracting(SshKey::type)
                .contains("ssh-ed25519", "ssh-rsa", "ecdsa-sha2-nistp384")
                .doesNotContain("ssh-dss");
    }

    private static boolean logsIn(Path keys) throws IOException {
        var command =
                "ssh -F none -i ed -i ec -i rsa -o IdentityAgent=none -o BatchMode=yes -o StrictHostKeyChecking=no"
                        + " -o UserKnownHostsFile=/dev/null -o KexAlgorithms=curve25519-sha256 -p %d root@%s true"
                                .formatted(root.getMappedPort(22), root.getHost());
        return Cli.finish(new ProcessBuilder(command.split(" ")).directory(keys.toFile()), "")
                        .status()
                == 0;
    }

    @Test
    void certificates() throws IOException {
        root.shell("""
                mkdir /tls; cd /tls; exec 2>/dev/null
                make() { name=$1; shift; openssl req -x509 -noenc -subj /CN=$name -keyout $name.key -out $name.crt "$@"; }
                ec='-newkey ec -pkeyopt ec_paramgen_curve:P-256'
                make root $ec -sha1; make middle $ec -CA root.crt -CAkey root.key; make leaf -newkey rsa:2048 -CA middle.crt -CAkey middle.key
                make short -newkey rsa:1024; make sha1 $ec -sha1 -CA root.crt -CAkey root.key; make ed -newkey ed25519
                make pss -newkey rsa-pss; make p192 -newkey ec -pkeyopt ec_paramgen_curve:P-192
                openssl pkey -in leaf.key -aes128 -passout pass:secret >locked.key; openssl pkey -in leaf.key -traditional >old.key
                { openssl ecparam -name P-256; openssl ec -in middle.key; } >params.key""");
        var files = filesIn("/tls");
        var leaf = files.get("leaf.crt");
        var middle = files.get("middle.crt");
        var key = files.get("leaf.key");
        var cases = new LinkedHashMap<String, List<String>>();
        cases.put("a whole chain", List.of(leaf + middle + files.get("root.crt"), key));
        cases.put(
                "CRLF and other text", List.of(("subject=a\n" + leaf + "\n# b\n" + middle).replace("\n", "\r\n"), key));
        cases.put("the key first in one file", List.of(key + leaf + middle, key + leaf + middle));
        cases.put("the old form of a key", List.of(leaf, files.get("old.key")));
        cases.put("a key after its parameters", List.of(middle, files.get("params.key")));
        cases.put("no line end at the second join", List.of(leaf + middle.strip() + files.get("root.crt"), key));
        cases.put("a cut intermediate", List.of(leaf + middle.substring(0, 300), key));
        cases.put(
                "an intermediate that lacks a line",
                List.of(leaf + middle.replaceFirst("\n.*\n(.*\n-----END)", "\n$1"), key));
        cases.put("the chain first", List.of(files.get("root.crt") + middle, files.get("middle.key")));
        cases.put("a passphrase", List.of(leaf, files.get("locked.key")));
        cases.put("a weak intermediate", List.of(leaf + files.get("short.crt"), key));
        cases.put("an intermediate signed with SHA-1", List.of(leaf + files.get("sha1.crt"), key));
        Stream.of("short", "sha1", "ed", "pss", "p192")
                .forEach(name -> cases.put(name, List.of(files.get(name + ".crt"), files.get(name + ".key"))));

        put("/tls/nginx.conf", """
                events {}
                http { server { listen unix:/tls/socket ssl; ssl_certificate /tls/c; ssl_certificate_key /tls/k; } }""");
        var each = new SoftAssertions();
        for (var entry : cases.entrySet()) {
            var given = new BoxSettings(Map.of(
                    Setting.TLS_CERTIFICATE, entry.getValue().getFirst(),
                    Setting.TLS_KEY, entry.getValue().getLast()));
            var stored = checked(given);
            each.assertThat(stored.isPresent()).as(entry.getKey()).isEqualTo(nginxTakes(given));
            if (stored.isPresent()) {
                each.assertThat(nginxTakes(stored.orElseThrow()))
                        .as("%s, as stored", entry.getKey())
                        .isTrue();
            }
        }
        each.assertAll();
    }

    private static Optional<BoxSettings> checked(BoxSettings given) throws IOException {
        try {
            return Optional.of(new SettingsChange(given.values()).applyTo(BoxSettings.NONE));
        } catch (BadInput _) {
            return Optional.empty();
        }
    }

    private static boolean nginxTakes(BoxSettings settings) throws IOException {
        return root.shell(
                        "printf %%s %s >/tls/c; printf %%s %s >/tls/k; nginx -t -e stderr -c /tls/nginx.conf 2>&1 </dev/null || true"
                                .formatted(
                                        Text.shellWord(settings.values().get(Setting.TLS_CERTIFICATE)),
                                        Text.shellWord(settings.values().get(Setting.TLS_KEY))))
                .contains("test is successful");
    }
}
