package onebit.os.vmtests;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Widely used server packages, in batches whose members do not want the same port. */
@LongTest
class ServerPackagesTest {
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    /** For each package, a command that succeeds only if it works. */
    static Stream<Map<String, String>> batches() {
        return Stream.of(
                Map.of(
                        "postgresql", "runuser -u postgres -- psql -h /run/postgresql -c 'create table t (a int)'",
                        "mariadb-server", "mariadb -e 'create database d'",
                        "redis-server", "redis-cli save | grep OK",
                        "memcached", "echo version | nc -w 5 127.0.0.1 11211 | grep VERSION",
                        "pgbouncer", "nc -z 127.0.0.1 6432",
                        "dovecot-imapd", "echo 'a logout' | nc -w 30 127.0.0.1 143 | grep STARTTLS",
                        "chrony", "chronyc tracking && ! systemctl cat systemd-timesyncd",
                        "apache2", "curl -f 127.0.0.1/",
                        "php-fpm", "test -S /run/php/php?.?-fpm.sock",
                        "cron", "systemctl is-active cron && echo | crontab -u nobody -"),
                Map.of(
                        "mosquitto", "nc -z 127.0.0.1 1883",
                        "etcd-server", "curl -f 127.0.0.1:2379/health",
                        "haproxy", "test -S /run/haproxy/admin.sock",
                        "squid", "nc -z 127.0.0.1 3128",
                        "caddy", "curl -f 127.0.0.1/",
                        "unbound dns-root-data", "unbound-control status",
                        "postfix",
                                "postalias -q postmaster cdb:/etc/aliases | grep ops && head -n 1 </dev/tcp/127.0.0.1/25 | grep ^220",
                        "rsyslog", "logger marker && grep marker /var/log/syslog",
                        "logrotate", "logrotate --force /etc/logrotate.conf"),
                Map.of(
                        "docker.io docker-cli",
                        "docker network create n",
                        "nfs-kernel-server",
                        "exportfs -o ro,fsid=1 127.0.0.1:/var/tmp && mount -t nfs 127.0.0.1:/var/tmp /mnt && umount /mnt",
                        "samba",
                        "nc -z 127.0.0.1 445 && smbstatus",
                        "rsync",
                        "rsync -a /etc/skel/ /var/tmp/copy",
                        "vsftpd",
                        "echo QUIT | nc -w 30 127.0.0.1 21 | grep ^220",
                        "openvpn",
                        "openvpn --mktun --dev tun9",
                        "lvm2",
                        "truncate -s 64M /var/tmp/pv && vgcreate g $(losetup -f --show /var/tmp/pv) && lvcreate -L 8M g",
                        "mdadm",
                        "modprobe raid1 && mdadm --detail --scan",
                        "lighttpd",
                        "curl -f 127.0.0.1/",
                        "tftpd-hpa",
                        "systemctl is-active tftpd-hpa"),
                Map.of(
                        "prometheus", "curl -f 127.0.0.1:9090/-/healthy",
                        "prometheus-node-exporter", "curl -f -o /dev/null 127.0.0.1:9100/metrics",
                        "fail2ban", "fail2ban-client status sshd",
                        "smartmontools", "smartctl --info /dev/nvme0",
                        "snmpd", "systemctl is-active snmpd",
                        "auditd", "auditctl -s",
                        "sudo", "sudo -u nobody id",
                        "podman", "podman network create n",
                        "wireguard-tools", "ip link add w type wireguard && wg show w"));
    }

    @ParameterizedTest
    @CsvSource({"bind9, /etc/bind/rndc.key", "rabbitmq-server, /var/lib/rabbitmq/.erlang.cookie"})
    void aPackageThatMakesASecretStopsTheBuildByName(String name, String secret) throws IOException {
        var project = new TestProject("server-packages").packages(name);
        project.write();
        project.cli.run("build").failed(2, secret, "every box would share");
    }

    @ParameterizedTest(name = "batch {index}")
    @MethodSource("batches")
    void eachMatchesARealInstallAndWorks(Map<String, String> batch, @TempDir Path work) throws IOException {
        var project = new TestProject("server-packages")
                .packages(String.join(" ", batch.keySet()).split(" "));
        if (batch.containsKey("postfix")) {
            project.overlay("/etc/aliases", "postmaster: ops\n");
        }
        var image = project.build();
        var softly = new SoftAssertions();
        softly.assertThat(RootDpkg.of(project, work).differences()).isEmpty();
        try (var vm = SharedImage.boot(image, spec -> spec.withFaultsAllowed().withMachine(4096, false))) {
            vm.awaitHealthy(PATIENCE);
            softly.assertThat(vm.shell("systemctl is-system-running --wait; systemctl --failed --no-legend", PATIENCE))
                    .isEqualTo("running");
            for (var entry : batch.entrySet()) {
                // A unit may be active before its server listens.
                var result = vm.ssh()
                        .attempt("until %s; do [ $SECONDS -lt 40 ] || exit; sleep 1; done".formatted(entry.getValue()));
                softly.assertThat(result.status())
                        .as("%s: %s", entry.getKey(), result.output())
                        .isZero();
            }
        }
        softly.assertAll();
    }
}
