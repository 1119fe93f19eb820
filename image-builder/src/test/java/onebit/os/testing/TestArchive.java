package onebit.os.testing;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import onebit.os.base.Sha256;
import onebit.os.debian.Mirror;

/** A signed Debian archive on loopback, with the suite "forky" and the component "main". */
public final class TestArchive implements AutoCloseable {
    public final Path folder;
    public final FileServer server;

    private final List<String> emptyComponents = new ArrayList<>();

    public TestArchive(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        this.server = new FileServer(folder);
        Shared.judge(folder, """
                mkdir -m 700 gnupg
                gpg --homedir gnupg --quiet --batch --passphrase '' --quick-generate-key 'Test archive' ed25519 sign never
                gpg --homedir gnupg --export >keyring.gpg
                """);
    }

    public TestArchive withEmptyComponent(String name) throws IOException {
        Shared.write(folder.resolve("dists/forky/" + name + "/binary-amd64/Packages"), "");
        emptyComponents.add(name);
        return this;
    }

    public Path keyring() {
        return folder.resolve("keyring.gpg");
    }

    public Mirror mirror() {
        return new Mirror(Optional.of(server.address()), server.address().resolve("snapshots/"), false);
    }

    /** Replaces the index with one of these packages, valid for a week from {@code date}. Older files stay in the pool. */
    public void publish(Instant date, TestDeb... debs) throws IOException {
        publish("", "forky", "testing", date, debs);
    }

    /** As after forky's release, with its security archive beside it. */
    public void publishAsStable(Instant date, TestDeb deb, Instant fixDate, TestDeb fix) throws IOException {
        publish("debian/", "forky", "stable", date, deb);
        publish("debian-security/", "forky-security", "stable-security", fixDate, fix);
    }

    private void publish(String archive, String codename, String suite, Instant date, TestDeb... debs)
            throws IOException {
        var root = folder.resolve(archive);
        var prefix = suite.endsWith("-security") ? "updates/" : "";
        var list = new StringBuilder();
        for (var deb : debs) {
            var file = deb.writeTo(root.resolve("pool/" + prefix + "main"));
            list.append("%s\nFilename: %s\nSize: %d\nSHA256: %s\n\n"
                    .formatted(deb.stanza().text(), root.relativize(file), Files.size(file), Sha256.of(file)));
        }
        var packages = Shared.write(root.resolve("dists/" + codename + "/main/binary-amd64/Packages"), list.toString());
        var format = DateTimeFormatter.ofPattern("EEE, dd MMM uuuu HH:mm:ss 'UTC'", Locale.US)
                .withZone(ZoneOffset.UTC);
        Shared.write(folder.resolve("Release"), """
                Suite: %s
                Codename: %s
                Date: %s
                Valid-Until: %s
                Architectures: amd64
                Components: %smain %s
                SHA256:
                 %s %d main/binary-amd64/Packages
                %s""".formatted(
                        suite,
                        codename,
                        format.format(date),
                        format.format(date.plus(Duration.ofDays(7))),
                        prefix,
                        String.join(" ", emptyComponents),
                        Sha256.of(packages),
                        Files.size(packages),
                        emptyComponents.stream()
                                .map(name -> " %s 0 %s/binary-amd64/Packages\n".formatted(Sha256.of(new byte[0]), name))
                                .collect(joining())));
        Shared.judge(
                folder,
                "gpg --homedir gnupg --quiet --batch --yes --clearsign --output %sdists/%s/InRelease Release"
                        .formatted(archive, codename));
    }

    @Override
    public void close() {
        server.close();
    }
}
