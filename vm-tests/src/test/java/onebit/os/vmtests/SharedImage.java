package onebit.os.vmtests;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import onebit.os.base.Json;
import onebit.os.base.Lazy;
import onebit.os.debian.Tools;
import onebit.os.image.DiskImage;
import onebit.os.sandbox.Sandbox;
import onebit.os.testing.Shared;
import onebit.os.testing.TestDeb;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;

/** The one image that most tests look at: the stock image, a package that does awkward things, and an overlay. */
final class SharedImage {
    static final String AWKWARD_TEXT = "it's \"$(reboot)\" %n";

    private static final Lazy<TestProject> BUILT = new Lazy<>(() -> {
        var project = project("shared");
        project.build();
        return project;
    });
    private static final Lazy<Tree> ROOT = new Lazy<>(() -> DiskImage.readRoot(path()));

    private static final Lazy<Path> UNPACKED = new Lazy<>(() -> DiskImage.withRoot(path(), tree -> {
        var folder = Shared.STORE.scratchFolder();
        HostFolder.write(tree.filter(path -> !path.matches("/usr/lib/(modules|firmware)(/.*)?")), folder);
        return folder;
    }));

    private SharedImage() {}

    static TestProject built() throws IOException {
        return BUILT.get();
    }

    static Path path() throws IOException {
        return built().image();
    }

    static Tree root() throws IOException {
        return ROOT.get();
    }

    /** Runs the image's programs on this host's own CPU and kernel. */
    static Sandbox onHost() throws IOException {
        return Shared.PACKAGES.toolbox(Tools.RELEASE).sandboxOf(UNPACKED.get());
    }

    /** The same inputs in another folder, for a test to change. */
    static TestProject project(String name) throws IOException {
        return new TestProject(name)
                .deb(awkwardPackage())
                .overlay("/lib/site/größe.txt", "through the symlink /lib\r\n")
                .overlay("/etc/site/secret", "for the engine's group\n")
                .overlay("/usr/local/bin/greet.ftl", "#!/bin/sh\necho ${image.name} ${shell(vars.greeting)}\n")
                .overlay(
                        "/etc/systemd/system/site.service",
                        "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/usr/local/bin/greet\n[Install]\nWantedBy=multi-user.target\n")
                .tables("[vars]\ngreeting = %s\n[files.\"/etc/site/secret\"]\nmode = \"0640\"\nowner = \"root:onebit\""
                        .formatted(Json.MAPPER.writeValueAsString(AWKWARD_TEXT)));
    }

    static Vm boot(UnaryOperator<VmSpec> change) throws IOException {
        return boot(path(), change);
    }

    static Vm boot(Path image, UnaryOperator<VmSpec> change) throws IOException {
        var log = Files.createTempFile(Files.createDirectories(TestProject.WORK), "serial-", ".log");
        return Vm.boot(Shared.STORE, Shared.PACKAGES.toolbox(Tools.VM), change.apply(VmSpec.of(image, log)));
    }

    private static TestDeb awkwardPackage() {
        var deb = new TestDeb("awkward", "1")
                .field("Depends", "libcap2-bin, systemd")
                .file("/usr/bin/awkward-setuid", 04755, "setuid")
                .file("/usr/bin/awkward-setgid", 0755, "setgid")
                .file("/usr/share/doc/awkward/copyright", 0644, "kept")
                .file("/usr/share/doc/awkward/README", 0644, "dropped")
                .file("/usr/lib/sysusers.d/awkward.conf", 0644, "u aaa - \"First by name\"\n")
                .script("postinst", """
                        systemd-sysusers awkward.conf
                        chown root:tty /usr/bin/awkward-setgid
                        chmod 2755 /usr/bin/awkward-setgid
                        cp /usr/bin/cat /usr/bin/awkward-capable
                        setcap cap_net_raw+ep /usr/bin/awkward-capable
                        install -d -o aaa -g aaa -m 0750 /var/lib/awkward
                        echo private >/var/lib/awkward/state
                        chown aaa:shadow /var/lib/awkward/state
                        chmod 0040 /var/lib/awkward/state
                        ln /var/lib/awkward/state /var/lib/awkward/state-link
                        install -d -o aaa -g shadow -m 2755 /var/lib/awkward/shared
                        mkdir /var/lib/awkward/shared/made-by-root
                        setpriv --reuid=aaa --regid=aaa --clear-groups sh -ec 'cd /var/lib/awkward
                            echo >shared/made-by-aaa; mkdir own; ln -s own link; mv "$(mktemp -p own)" own/temporary
                            echo | mawk "{ print >\\"own/by-stdio\\" }"'
                        systemctl daemon-reload
                        ln -s awkward-setuid /usr/bin/awkward-symlink
                        """);
        var linked = new Node.File(Meta.PROGRAM, Content.of("one inode"), "/usr/bin/awkward-one");
        deb.files.put("/usr/bin/awkward-one", linked).put("/usr/bin/awkward-two", linked);
        return deb;
    }
}
