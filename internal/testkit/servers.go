package testkit

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The account that the servers know.
const (
	User     = "reader"
	Password = "hunter2"
)

// A Server is a process that a test can stop and start again. It ends with the test.
type Server struct {
	t       testing.TB
	command func() *exec.Cmd
	// address is where it listens once it is up, and quit the signal that stops it in good order.
	address string
	quit    syscall.Signal
	process *exec.Cmd
}

func startServer(t testing.TB, address string, quit syscall.Signal, command func() *exec.Cmd) *Server {
	s := &Server{t: t, command: command, address: address, quit: quit}
	t.Cleanup(s.Stop)
	s.Start()
	return s
}

// Start starts a server that has been stopped.
func (s *Server) Start() {
	s.process = s.command()
	Must(s.t, s.process.Start())
	AwaitListener(s.t, s.address)
}

// Stop stops the server in good order, unless it is stopped.
func (s *Server) Stop() { s.end(s.quit) }

// Kill stops the server as a power cut would.
func (s *Server) Kill() { s.end(syscall.SIGKILL) }

// Restart stops the server and starts it again.
func (s *Server) Restart() {
	s.Stop()
	s.Start()
}

func (s *Server) end(signal syscall.Signal) {
	if s.process != nil {
		Must(s.t, s.process.Process.Signal(signal))
		_ = s.process.Wait() // some report the signal as a failure
		s.process = nil
	}
}

// A Mosquitto is a persistent MQTT broker. Plain and WebSocket take anyone. Secure and
// SecureWebSocket need TLS, with the certificate in CAFile, and the account.
type Mosquitto struct {
	*Server
	Plain, Secure, WebSocket, SecureWebSocket, CAFile string
}

// StartMosquitto starts a broker, with any further lines for its configuration.
func StartMosquitto(t testing.TB, settings ...string) *Mosquitto {
	program := Program(t, "mosquitto", "/usr/sbin")
	dir := serverFolder(t)
	m := &Mosquitto{Plain: FreeAddress(t), Secure: FreeAddress(t), WebSocket: FreeAddress(t), SecureWebSocket: FreeAddress(t)}
	var keyFile string
	m.CAFile, keyFile = Certificate(t, dir)
	run(t, Program(t, "mosquitto_passwd"), "-c", "-b", dir+"/passwords", User, Password)
	Must(t, os.Chmod(dir+"/passwords", 0o644))

	lines := []string{"per_listener_settings true", "persistence true", "persistence_location " + dir + "/"}
	if len(settings) == 0 {
		settings = []string{"max_queued_messages 100000"}
	}
	lines = append(lines, settings...)
	open := "allow_anonymous true"
	secure := fmt.Sprintf("password_file %s/passwords\ncertfile %s\nkeyfile %s", dir, m.CAFile, keyFile)
	// Without the domain, a WebSocket listener would ignore its address.
	const webSocket = "\nprotocol websockets\nsocket_domain ipv4"
	for _, listener := range [][2]string{
		{m.Plain, open}, {m.WebSocket, open + webSocket}, {m.SecureWebSocket, secure + webSocket}, {m.Secure, secure},
	} {
		lines = append(lines, "listener "+portOf(listener[0])+" 127.0.0.1", listener[1])
	}
	config := writeConfig(t, dir, "mosquitto.conf", strings.Join(lines, "\n"))
	m.Server = startServer(t, m.Secure, syscall.SIGTERM, func() *exec.Cmd { return exec.Command(program, "-c", config) })
	return m
}

// A Postgres is a PostgreSQL server, at which the account is a superuser.
type Postgres struct {
	*Server
	URL string
}

// StartPostgres starts a server.
func StartPostgres(t testing.TB) *Postgres {
	const debian = "/usr/lib/postgresql/*/bin"
	initdb := Program(t, "initdb", debian)
	program := Program(t, "postgres", debian)
	dir := serverFolder(t)
	password := writeConfig(t, dir, "password", Password)
	run(t, unprivileged(t, initdb, "-D", dir+"/data", "-U", User, "--pwfile", password, "-A", "scram-sha-256",
		"-E", "UTF8", "--no-locale", "--no-sync")...)
	address := FreeAddress(t)
	command := unprivileged(t, program, "-D", dir+"/data", "-F", "-h", "127.0.0.1", "-p", portOf(address), "-k", dir)
	p := &Postgres{URL: databaseURL(address)}
	p.Server = startServer(t, address, syscall.SIGINT, func() *exec.Cmd { return inTemp(command) })
	ready := Program(t, "pg_isready", debian)
	Eventually(t, "PostgreSQL", func() bool { return exec.Command(ready, "-h", "127.0.0.1", "-p", portOf(address)).Run() == nil })
	return p
}

// StartPgBouncer starts a pooler that lends one connection to the server for a
// transaction at a time, and returns its URL.
func StartPgBouncer(t testing.TB, server *Postgres) string {
	program := Program(t, "pgbouncer", "/usr/sbin")
	dir := serverFolder(t)
	address := FreeAddress(t)
	users := writeConfig(t, dir, "users", fmt.Sprintf("%q %q", User, Password))
	config := writeConfig(t, dir, "pgbouncer.ini", fmt.Sprintf(`[databases]
postgres = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
default_pool_size = 1`, portOf(server.address), portOf(address), users))
	startServer(t, address, syscall.SIGKILL, func() *exec.Cmd { return inTemp(unprivileged(t, program, config)) })
	return databaseURL(address)
}

func databaseURL(address string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/postgres", User, Password, address)
}

// A Kafka is one Apache Kafka broker, which is its own controller. Plain takes anyone.
// Secure needs TLS, with the certificate in CAFile, and the account by any SASL mechanism.
type Kafka struct {
	*Server
	Plain, Secure, CAFile string
}

// StartKafka starts a broker. It takes requests a little after it listens.
func StartKafka(t testing.TB) *Kafka {
	program := Program(t, "kafka-run-class.sh")
	dir := serverFolder(t)
	k := &Kafka{Plain: FreeAddress(t), Secure: FreeAddress(t)}
	var keyFile string
	k.CAFile, keyFile = Certificate(t, dir)
	certificate, err := os.ReadFile(k.CAFile)
	Must(t, err)
	key, err := os.ReadFile(keyFile)
	Must(t, err)
	keystore := writeConfig(t, dir, "keystore.pem", string(key)+string(certificate))
	config := writeConfig(t, dir, "server.properties",
		fmt.Sprintf(kafkaSettings, dir, k.Plain, k.Secure, FreeAddress(t), keystore, User, Password))
	java := func(arguments ...string) *exec.Cmd {
		command := inTemp(append([]string{program}, arguments...))
		command.Env = append(os.Environ(), "LOG_DIR="+dir, "KAFKA_HEAP_OPTS=-Xmx512m", "KAFKA_JMX_OPTS=-Dno.jmx",
			"KAFKA_JVM_PERFORMANCE_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
		return command
	}
	format := []string{"kafka.tools.StorageTool", "format", "-t", "c3VybWlzZS10ZXN0LWlkIQ", "-c", config}
	for _, mechanism := range []string{"SCRAM-SHA-256", "SCRAM-SHA-512"} {
		format = append(format, "--add-scram", fmt.Sprintf("%s=[name=%s,password=%s]", mechanism, User, Password))
	}
	if output, err := java(format...).CombinedOutput(); err != nil {
		t.Fatalf("formatting Kafka's storage: %v\n%s", err, output)
	}
	k.Server = startServer(t, k.Plain, syscall.SIGTERM, func() *exec.Cmd { return java("kafka.Kafka", config) })
	return k
}

const kafkaSettings = `process.roles=broker,controller
node.id=1
log.dirs=%[1]s/data
listeners=PLAIN://%[2]s,SECURE://%[3]s,CONTROLLER://%[4]s
advertised.listeners=PLAIN://%[2]s,SECURE://%[3]s
listener.security.protocol.map=PLAIN:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT
inter.broker.listener.name=PLAIN
controller.listener.names=CONTROLLER
controller.quorum.voters=1@%[4]s
ssl.keystore.type=PEM
ssl.keystore.location=%[5]s
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.secure.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%[6]s="%[7]s";
listener.name.secure.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.secure.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
log.cleaner.backoff.ms=200
log.cleaner.dedupe.buffer.size=8388608`

func writeConfig(t testing.TB, dir, name, text string) (path string) {
	path = filepath.Join(dir, name)
	Must(t, os.WriteFile(path, []byte(text+"\n"), 0o644))
	return path
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

// unprivileged is for the servers that refuse to run as root. The command keeps its process.
func unprivileged(t testing.TB, command ...string) []string {
	if os.Geteuid() != 0 {
		return command
	}
	return append([]string{Program(t, "setpriv"), "--reuid=nobody", "--regid=nogroup", "--clear-groups"}, command...)
}

// inTemp returns a command that starts in a folder that any user may enter.
func inTemp(command []string) *exec.Cmd {
	process := exec.Command(command[0], command[1:]...)
	process.Dir = os.TempDir()
	return process
}

func run(t testing.TB, command ...string) {
	t.Helper()
	if output, err := inTemp(command).CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
}

// Certificate writes a self-signed certificate for 127.0.0.1, and its key.
func Certificate(t testing.TB, dir string) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, NotBefore: time.Now().Add(-time.Hour),
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	Must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	Must(t, err)
	certFile = filepath.Join(dir, "cert.pem")
	keyFile = filepath.Join(dir, "key.pem")
	Must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o644))
	Must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o644))
	return certFile, keyFile
}
