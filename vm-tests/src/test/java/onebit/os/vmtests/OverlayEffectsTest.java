package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import onebit.os.crypto.Certificates;
import onebit.os.image.DiskImage;
import onebit.os.testing.Cli;
import onebit.os.testing.TestDeb;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Overlay files that Debian's own tools process, in one image that is not booted. */
class OverlayEffectsTest {
    private static final String UNITS = "/etc/systemd/system/";
    private static final String SERVICE = "[Service]\nExecStart=/usr/bin/true\n[Install]\n";

    private static TestProject project;
    private static Cli.Result built;
    private static Tree root;
    private static String certificate;

    @BeforeAll
    static void build() throws IOException {
        certificate = Certificates.selfSigned("lab.test").certificate();
        project = new TestProject("overlay-effects")
                .deb(new TestDeb("indexer", "1")
                        .triggers("interest-noawait /usr/share/indexed")
                        .field("Recommends", "absent | awk, word-list")
                        .script("postinst", """
                                ls /usr/share/indexed >/etc/index 2>/dev/null || true
                                hostname --fqdn >/etc/mailname
                                [ "$1" != configure ] || head -c 16 /dev/urandom >/etc/by-chance"""))
                .overlay("/usr/share/indexed/mine", "")
                .overlay("/usr/local/share/ca-certificates/lab.crt", certificate.replace("\n", "\r\n"))
                .overlay("/usr/local/share/ca-certificates/other.pem", certificate)
                .overlay("/etc/cron.d/nightly", "0 0 * * * root true\n")
                .overlay("/.git", "gitdir: /somewhere/on/the/host\n")
                .overlay(UNITS + "tunnel@.service", SERVICE + "WantedBy=multi-user.target\nDefaultInstance=home\n")
                .overlay(UNITS + "vpn@office.service", SERVICE + "WantedBy=multi-user.target\n")
                .overlay(UNITS + "plain@.service", SERVICE + "WantedBy=multi-user.target\n")
                .overlay("/lib/systemd/system/kept.service", SERVICE + "Alias=other.service\nUpheldBy=basic.target\n")
                .overlay(
                        "/etc/systemd/system-preset/10-site.preset",
                        "enable plain@.service one\r\ndisable fstrim.timer\r\ndisable *\r\n")
                .overlay("/etc/fstab", "server:/export /mnt nfs4 defaults 0 0\n")
                .overlay("/etc/modules-load.d/site.conf", "\uFEFFnct6775\r\n")
                .overlay("/usr/lib/sysusers.d/admin.conf", "u admin 1000 - /home/admin /bin/bash\n")
                .overlay("/home/admin/.ssh/authorized_keys", "the admin's key\n")
                .tables("[files.\"/home/admin/.ssh/authorized_keys\"]\nmode = \"0600\"");
        project.write();
        built = project.cli.run("build").succeeded();
        root = DiskImage.readRoot(project.image());
    }

    private static String text(String path) throws IOException {
        return DiskImage.withRoot(project.image(), tree -> tree.require(path).text());
    }

    private static List<String> linksTo(String unit) {
        return root.below("/etc/systemd/system").entrySet().stream()
                .filter(entry -> entry.getValue() instanceof Node.Symlink link
                        && link.target().endsWith("/" + unit))
                .map(entry -> entry.getKey().substring(UNITS.length()))
                .toList();
    }

    @Test
    void aPackagesTriggerAndUpdateCaCertificatesHaveRun() throws IOException {
        assertThat(text("/etc/mailname")).isEqualTo("1bit-os.localdomain\n");
        assertThat(text("/etc/index")).isEqualTo("mine\n");
        assertThat(text("/etc/ssl/certs/ca-certificates.crt"))
                .contains(certificate.lines().toList().get(1));
    }

    @Test
    void unitsAreEnabledAsBySystemctl() {
        assertThat(linksTo("tunnel@.service")).containsExactly("multi-user.target.wants/tunnel@home.service");
        assertThat(linksTo("vpn@office.service")).containsExactly("multi-user.target.wants/vpn@office.service");
        assertThat(linksTo("plain@.service")).containsExactly("multi-user.target.wants/plain@one.service");
        assertThat(linksTo("kept.service")).containsExactly("basic.target.upholds/kept.service", "other.service");
        assertThat(linksTo("fstrim.timer")).isEmpty();
        assertThat(linksTo("1bit-serve.service")).hasSize(1);
        assertThat(linksTo("remote-fs.target")).hasSize(1);
    }

    @Test
    void theModulesThatTheFilesNeedAreThere() {
        assertThat(root.below("/usr/lib/modules").keySet())
                .anyMatch(path -> path.endsWith("/nct6775.ko"))
                .anyMatch(path -> path.endsWith("/nfsv4.ko"))
                .anyMatch(path -> path.endsWith("/nft_compat.ko"));
    }

    @Test
    void aHomeIsOnTheDataPartitionAndItsKeysStayInTheImage() {
        assertThat(root.resolve("/home/admin/.profile")).isEqualTo("/var/home/admin/.profile");
        assertThat(root.below("/var/home").values())
                .allMatch(node -> node.meta().uid() == 1000);
        assertThat(root.nodes())
                .containsKey("/usr/share/1bit-os/authorized_keys/admin")
                .doesNotContainKeys("/var/home/admin/.ssh/authorized_keys", "/.git");
    }

    @Test
    void whatHasNoEffectIsNamed() {
        assertThat(built.err())
                .contains(
                        "other.pem is not trusted",
                        "/etc/cron.d/nightly has no effect; add cron",
                        "'disable *'",
                        "indexer recommends word-list;");
    }

    @Test
    void anotherChangeRunsNoToolAgainAndAUnitsUnknownUserIsNamed() throws IOException {
        project.overlay(UNITS + "lost.service", "[Service]\nExecStart=/usr/bin/true\nUser=nemo\nRestart=always\n");
        var result = project.cli.run("build").failed(2, "lost.service has User=nemo", "sysusers.d");
        Files.delete(project.folder.resolve("site" + UNITS + "lost.service"));
        assertThat(result.err()).doesNotContain("Installing", "Running");
    }

    @Test
    void aFileThatAScriptMakesByChanceIsNamedOnRequest() throws IOException {
        project.cli.run("build", "--check-reproducible").failed(1, "make 1 path differently", "/etc/by-chance");
    }
}
