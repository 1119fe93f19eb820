package onebit.os.box;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.jmdns.JmDNS;
import javax.jmdns.ServiceInfo;
import onebit.os.base.Task;
import onebit.os.status.StatusText;
import org.apache.commons.lang3.Strings;

/** Finds boxes by DNS-SD, on each of this machine's networks. */
public final class Discovery {
    /** As in the image's 1bit-os.dnssd. systemd wants a letter first. */
    private static final String TYPE = "_onebit-os._tcp.local.";

    private Discovery() {}

    /** Anyone on the network can announce anything, so this is only a hint. SSH checks the host key. */
    public record Found(String host, List<String> addresses, String image, String version, String engine) {}

    /** Returns the boxes that answer within {@code patience}, sorted by name. */
    public static List<Found> find(Duration patience) throws IOException {
        var searches = ownAddresses().stream()
                .map(address -> Task.start(() -> ask(address, patience)))
                .toList();
        var byHost = new TreeMap<String, Found>();
        for (var search : searches) {
            search.await().forEach(box -> byHost.putIfAbsent(box.host(), box));
        }
        return List.copyOf(byHost.values());
    }

    /** One address for each network interface. */
    private static List<InetAddress> ownAddresses() throws IOException {
        var addresses = new ArrayList<InetAddress>();
        for (var link : NetworkInterface.networkInterfaces().toList()) {
            if (link.isUp() && link.supportsMulticast() && !link.isLoopback() && !link.isPointToPoint()) {
                link.inetAddresses()
                        .min(Comparator.comparing(address -> !(address instanceof Inet4Address)))
                        .ifPresent(addresses::add);
            }
        }
        return addresses;
    }

    // JmDNS is not closed: that takes two seconds to withdraw an unused name, and the program is about to end.
    private static List<Found> ask(InetAddress own, Duration patience) throws IOException {
        var network = JmDNS.create(own, "onebit-find-" + ProcessHandle.current().pid());
        // The first call starts the search, and returns as soon as any box has answered.
        network.list(TYPE, 0);
        Task.sleep(patience);
        return Stream.of(network.list(TYPE, 0))
                .filter(ServiceInfo::hasData)
                .map(Discovery::found)
                // The name is later used in a command line, so it must be a plain one.
                .filter(box -> box.host().matches("[A-Za-z0-9][A-Za-z0-9-]*\\.local"))
                .toList();
    }

    private static Found found(ServiceInfo service) {
        UnaryOperator<String> text = key -> StatusText.printable(Objects.toString(service.getPropertyString(key), ""));
        return new Found(
                Strings.CS.removeEnd(service.getServer(), "."),
                Stream.of(service.getInetAddresses())
                        .map(InetAddress::getHostAddress)
                        .toList(),
                text.apply("image"),
                text.apply("version"),
                text.apply("engine"));
    }
}
