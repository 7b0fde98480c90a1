package testkit

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// The account that the servers know.
const (
	User     = "reader"
	Password = "hunter2"
)

// A Mosquitto is a persistent MQTT broker. Plain takes anyone, and Secure needs
// TLS, with the certificate in CAFile, and the account.
type Mosquitto struct {
	Plain, Secure, CAFile string

	t       testing.TB
	command []string
	process *exec.Cmd
}

// StartMosquitto starts a broker that lasts until the test ends.
func StartMosquitto(t testing.TB) *Mosquitto {
	server, passwd, dir := Program(t, "mosquitto", "/usr/sbin"), Program(t, "mosquitto_passwd"), serverFolder(t)
	config := filepath.Join(dir, "mosquitto.conf")
	m := &Mosquitto{Plain: FreeAddress(t), Secure: FreeAddress(t), t: t, command: []string{server, "-c", config}}
	var keyFile string
	m.CAFile, keyFile = Certificate(t, dir)
	run(t, passwd, "-c", "-b", dir+"/passwords", User, Password)
	Must(t, os.Chmod(dir+"/passwords", 0o644))
	_, plain, _ := net.SplitHostPort(m.Plain)
	_, secure, _ := net.SplitHostPort(m.Secure)
	Must(t, os.WriteFile(config, fmt.Appendf(nil, `per_listener_settings true
persistence true
persistence_location %[1]s/
max_queued_messages 100000
listener %[2]s 127.0.0.1
allow_anonymous true
listener %[3]s 127.0.0.1
password_file %[1]s/passwords
certfile %[4]s
keyfile %[5]s
`, dir, plain, secure, m.CAFile, keyFile), 0o644))
	m.start()
	t.Cleanup(m.stop)
	return m
}

func (m *Mosquitto) start() {
	m.process = exec.Command(m.command[0], m.command[1:]...)
	Must(m.t, m.process.Start())
	AwaitListener(m.t, m.Secure)
}

func (m *Mosquitto) stop() {
	Must(m.t, m.process.Process.Signal(syscall.SIGTERM))
	Must(m.t, m.process.Wait())
}

// Restart stops the broker, which saves its sessions, and starts it again.
func (m *Mosquitto) Restart() {
	m.stop()
	m.start()
}

// StartPostgres starts a server that lasts until the test ends, and returns its URL.
func StartPostgres(t testing.TB) string {
	const debian = "/usr/lib/postgresql/*/bin"
	initdb, control, dir := Program(t, "initdb", debian), Program(t, "pg_ctl", debian), serverFolder(t)
	asOwner := func(command ...string) {
		if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
			command = append([]string{Program(t, "runuser", "/usr/sbin"), "-u", "nobody", "--"}, command...)
		}
		run(t, command...)
	}
	address, data := FreeAddress(t), dir+"/data"
	_, port, _ := net.SplitHostPort(address)
	Must(t, os.WriteFile(dir+"/password", []byte(Password), 0o644))
	asOwner(initdb, "-D", data, "-U", User, "--pwfile", dir+"/password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync")
	asOwner(control, "-D", data, "-l", dir+"/log", "-o", "-F -h 127.0.0.1 -p "+port+" -k "+dir, "start")
	t.Cleanup(func() { asOwner(control, "-D", data, "-m", "immediate", "stop") })
	return fmt.Sprintf("postgres://%s:%s@%s/postgres", User, Password, address)
}

func run(t testing.TB, command ...string) {
	t.Helper()
	process := exec.Command(command[0], command[1:]...)
	process.Dir = os.TempDir()
	if output, err := process.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
}

// Certificate writes a self-signed certificate for 127.0.0.1, and its key.
func Certificate(t testing.TB, dir string) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	Must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	Must(t, err)
	certFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	Must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o644))
	Must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o644))
	return certFile, keyFile
}
