package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import onebit.os.base.Places;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;

/** Two boxes' systemd-resolved and an operator's machine, on a bridge inside a container that has no other network. */
class DiscoveryTest {
    private static final String NETWORK = """
            ip link add room type bridge mcast_snooping 0; ip link set room up
            number=0
            for host in lab den desk; do
                number=$((number + 1))
                ip netns add $host; ip link add $host type veth peer name eth0 netns $host; ip link set $host master room up
                ip -n $host address add 192.0.2.$number/24 dev eth0; ip -n $host link set eth0 up; ip -n $host link set lo up
                setsid -f ip netns exec $host unshare --uts sh -c "
                    hostname $host; mount -t tmpfs run /run; mkdir /run/systemd; echo \\$\\$ >/tmp/$host.pid
                    [ $host != desk ] || mount -t tmpfs none /usr/lib/systemd/dnssd
                    exec /usr/lib/systemd/systemd-resolved" >/tmp/$host.log 2>&1
            done
            """;

    @Test
    void findListsTheBoxesAndTheirNamesResolveAlsoAfterARenaming() throws IOException {
        var java = Path.of(System.getProperty("java.home"));
        var jar = Places.home().resolve("image-builder/target");
        try (var room = new ImageContainer().sharing(java).sharing(jar)) {
            room.withPrivilegedMode(true)
                    .withNetworkMode("none")
                    .withCommand("sleep", "infinity")
                    .start();
            var find =
                    "%s/bin/java -Donebit.home=/ -cp %s/1bit-os.jar onebit.os.cli.Main box find ".formatted(java, jar);
            assertThat(room.shell(find + "--wait 1 2>&1 || echo $?")).contains("no box has answered", "75");
            room.shell(NETWORK);
            var atDesk = "nsenter --all --target $(cat /tmp/desk.pid) ";
            IOFunction<String, Boolean> resolves =
                    name -> room.shell(atDesk + "resolvectl query -4 %s 2>&1 || true".formatted(name))
                            .contains("192.0.2.");
            Operator.until("the names", () -> resolves.apply("lab.local") && resolves.apply("den.local"));

            assertThat(room.shell(atDesk + find).lines().map(StringUtils::normalizeSpace))
                    .satisfiesExactly(
                            line -> assertThat(line).isEqualTo("box version image engine addresses"),
                            line -> assertThat(line).startsWith("den.local 0 1bit-os stock 192.0.2.2"),
                            line -> assertThat(line).startsWith("lab.local 0 1bit-os stock 192.0.2.1"));

            room.shell("nsenter --uts --target $(cat /tmp/lab.pid) hostname nook");
            Operator.until("the new name", () -> resolves.apply("nook.local"));
            assertThat(room.shell(atDesk + find + "--names")).isEqualTo("den.local\nnook.local\n");
        }
    }
}
