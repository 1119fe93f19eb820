package onebit.os.release.weekly;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.api.UpdateRequest;
import onebit.os.api.UpdateStatus;
import onebit.os.base.Json;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.box.Updates;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Certificates;
import onebit.os.crypto.Checksums;
import onebit.os.format.Tar;
import onebit.os.keys.SigningKeys;
import onebit.os.profile.BoxProfile;
import onebit.os.release.SignedRelease;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import onebit.os.vm.Vm;
import org.apache.commons.lang3.StringUtils;

/**
 * Makes a VM fetch a release from a channel, as boxes will. The VM has no network, so its own nginx serves the channel,
 * with the scheme of the image's update address. What this changes in the guest lasts until its next restart.
 */
record ChannelInVm(Vm vm, SigningKeys keys) {
    private static final String FOLDER = "/var/tmp/1bit-channel";
    private static final String HOST = "localhost";
    private static final int PORT = 8443;

    /** Ends with the restart under way. Returns false for an image with no update address. */
    boolean deliver(SignedRelease release) throws IOException {
        var profile = Json.MAPPER.readValue(vm.shell("cat " + BoxProfile.PATH), BoxProfile.class);
        if (profile.updateUrl().isEmpty()) {
            return false;
        }
        UpdateStatus status;
        try (var box = UpdateCheck.boxIn(vm)) {
            status = box.call(new UpdateRequest.Status());
        }
        var scheme = StringUtils.substringBefore(profile.updateUrl().orElseThrow(), ':');
        var address = Optional.of("%s://%s:%d/".formatted(scheme, HOST, PORT));
        var channel = new Channel(status.channel(), release.name(), release.name() + "/", "");
        var tls = Certificates.forServer(HOST);
        var files = Tree.builder()
                .file(
                        "/box.json",
                        Json.pretty(new BoxProfile(
                                profile.name(), profile.version(), profile.engine(), address, profile.hardware())))
                .file("/certificate.pem", tls.certificate())
                .file("/key.pem", tls.key())
                .file("/nginx.conf", nginxSettings(scheme.equals("https")))
                .file("/www/" + channel.fileName(), channel.signedBy(keys.releaseKey()));
        for (var file : needed(release, status.running())) {
            files.file(
                    "/www/%s/%s".formatted(release.name(), file),
                    Content.of(release.folder().resolve(file)));
        }
        serve(files.build());
        try (var box = UpdateCheck.boxIn(vm)) {
            var updates = new Updates(box);
            Progress.step("From the channel: " + updates.fromChannel().text());
            UpdateCheck.restart(updates, release);
        }
        return true;
    }

    /** The files that the VM needs: each part's patch, or the whole part if it has no patch. */
    private static List<String> needed(SignedRelease release, String running) {
        var name = release.name();
        var parts = ReleaseName.PARTS.stream()
                .map(part -> release.sums().files().containsKey(name.patch(part, running))
                        ? name.patch(part, running)
                        : name.file(part));
        return Stream.concat(Stream.of(Checksums.NAME, Checksums.SIGNATURE), parts)
                .toList();
    }

    private void serve(Tree files) throws IOException {
        var script = """
                mkdir %1$s; cd %1$s; tar -x
                bundle=/etc/ssl/certs/ca-certificates.crt
                cat $bundle certificate.pem >bundle.pem
                mount --bind bundle.pem $bundle
                mount --bind box.json %2$s
                systemd-run --quiet --service-type=forking nginx -e stderr -c %1$s/nginx.conf
                systemctl try-restart 1bit-agent.service""".formatted(FOLDER, BoxProfile.PATH);
        var result = new onebit.os.box.Ssh("vm", Optional.of(vm.ssh().config()), List.of())
                .run(
                        List.of("sh", "-ec", script),
                        out -> Tar.write(new Tar.Archive(files, Map.of()), Instant.EPOCH, out),
                        _ -> {});
        if (result.status() != 0) {
            throw new IOException("cannot serve a channel in the VM:" + Text.tail(result.errors(), 5));
        }
    }

    private static String nginxSettings(boolean tls) {
        return """
                user root;
                pid %1$s/pid;
                events {}
                http {
                    access_log off;
                    %2$s
                    server {
                        listen 127.0.0.1:%3$d%4$s;
                        ssl_certificate certificate.pem;
                        ssl_certificate_key key.pem;
                        root %1$s/www;
                    }
                }
                """.formatted(
                        FOLDER,
                        Stream.of("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
                                .map(kind -> "%s_temp_path %s/tmp;".formatted(kind, FOLDER))
                                .collect(joining(" ")),
                        PORT,
                        tls ? " ssl" : "");
    }
}
