package pulumi

import (
	"cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
)

// The port that the operator gives the pulumi container.
const (
	agentPortName = "grpc"
	agentPort     = "50051"
)

// port is a container's port. Its numbers are text, as they are only compared.
type port struct {
	name, number string
	onHost       hostPort
}

// hostPort is what only one container of a pod can claim.
type hostPort struct {
	number, protocol, ip string
}

// ports returns the container's ports, with the one that the operator adds to pulumi.
func (c mergedContainer) ports() []port {
	var ports []port
	lacksAgentPort := c.name == template.PulumiContainer
	for _, entry := range c.Field("ports").Items() {
		p := port{
			name:   entry.Field("name").Text(),
			number: scalar(entry.Field("containerPort")),
			onHost: hostPort{number: scalar(entry.Field("hostPort")), protocol: cmp.Or(entry.Field("protocol").Text(), "TCP"), ip: entry.Field("hostIP").Text()},
		}
		if p.onHost.number == "0" {
			p.onHost.number = ""
		}
		// Ports merge by number.
		if lacksAgentPort && p.number == agentPort {
			lacksAgentPort = false
			p.name = cmp.Or(p.name, agentPortName)
		}
		ports = append(ports, p)
	}
	if lacksAgentPort {
		ports = append(ports, port{name: agentPortName, number: agentPort, onHost: hostPort{protocol: "TCP"}})
	}
	return ports
}

// checkPorts finds a port name or a host port that is used twice.
func checkPorts(p *mergedPod) {
	hostNetwork := p.pod.Field("hostNetwork").Bool(false)
	podClaims := map[hostPort]bool{}
	for _, c := range p.containers {
		claims := podClaims
		if c.isInit {
			// Kubernetes checks each init container on its own.
			claims = map[hostPort]bool{}
		}
		names := map[string]bool{}
		for _, port := range c.ports() {
			p.refuse(port.name != "" && names[port.name], "container %s would have two ports named %s", c.name, port.name)
			names[port.name] = true
			if hostNetwork {
				port.onHost.number = cmp.Or(port.onHost.number, port.number)
				p.refuse(port.onHost.number != port.number, "with hostNetwork, each hostPort of container %s must equal its containerPort", c.name)
			}
			p.refuse(port.onHost.number != "" && claims[port.onHost], "host port %s would be used twice", port.onHost.number)
			claims[port.onHost] = true
		}
	}
}

// checkDNS finds a pod that would have no name server.
func checkDNS(p *mergedPod) {
	p.refuse(p.pod.Field("dnsPolicy").Text() == "None" && len(p.pod.Field("dnsConfig", "nameservers").Items()) == 0,
		"dnsPolicy None needs dnsConfig.nameservers")
}
